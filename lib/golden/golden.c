#include "golden/golden.h"

#include "agent/protocol.h"
#include "base/arch.h"
#include "base/digest.h"
#include "base/home.h"
#include "base/wait.h"
#include "vmm/vm.h"

#include <ctype.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define VERDICT "verdict.json"

enum { NAME_MAX_LENGTH = 64, LOCK_SECONDS = 60, VERIFY_SECONDS = 1800 };

/* 0 if `text` does not start with one. */
static size_t word_length(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return isalnum((unsigned char)*text) && length <= NAME_MAX_LENGTH ? length : 0;
}

bool golden_is_word(const char *text)
{
    return *text && !text[word_length(text)];
}

int golden_check_name(const char *name)
{
    size_t length = word_length(name);

    if (!length || (name[length] && (name[length] != '@' || !golden_is_word(name + length + 1))))
        return fail(ERROR_USAGE,
                    "\"%s\" cannot name a golden: use up to %d letters, digits, dots, "
                    "dashes and underscores, starting with a letter or digit",
                    name, NAME_MAX_LENGTH);
    return 0;
}

int golden_refuse(const struct golden *golden, const char *problem)
{
    const char *name = golden->name ? golden->name : golden->manifest.name;
    return fail(ERROR_GOLDEN, "golden \"%s\" %s; run: fc-golden build %s", name, problem, name);
}

int golden_open_folder(struct golden *golden, const char *folder)
{
    cJSON *document = NULL;

    golden->folder = xstrdup(folder);
    golden->dir = open(folder, O_DIRECTORY | O_CLOEXEC);
    if (golden->dir < 0)
        error_set_errno("cannot open %s", folder);
    else if (file_lock(golden->dir, LOCK_SH, deadline_in(LOCK_SECONDS)) == 0)
        document = json_load(golden->dir, GOLDEN_MANIFEST);
    int readable = manifest_take(&golden->manifest, document);
    if (!document && !golden_error_is_damage())
        return -1;
    if (golden->manifest.version > GOLDEN_VERSION)
        return golden_refuse(golden, "was made by a newer fcvm");
    if (!document_is_intact(document))
        return golden_refuse(golden, "is damaged: its manifest is missing or has changed");
    return readable < 0 ? golden_refuse(golden, "has options that this fcvm does not know") : 0;
}

bool golden_error_is_damage(void)
{
    int number = error_number();
    return error_code() != ERROR_TIMEOUT &&
           (!number || number == ENOENT || number == ENOTDIR || number == EISDIR || number == EIO ||
            number == EUCLEAN || number == EBADMSG);
}

int golden_open(struct golden *golden, const char *name)
{
    AUTO_FREE char *links = golden_check_name(name) < 0 ? NULL : home_path("goldens");

    if (!links)
        return -1;
    AUTO_FREE char *link = xformat("%s/%s", links, name);
    /* A rebuild may collect the folder between our finding it and our locking it. */
    for (int tries = 2; tries--;) {
        golden_close(golden);
        golden->name = xstrdup(name);
        AUTO_FREE char *folder = realpath(link, NULL);
        if (!folder && errno != ENOENT && errno != ENOTDIR)
            return fail_errno("cannot find %s", link);
        if (!folder)
            error_set(ERROR_GOLDEN, "there is no golden \"%s\" in %s; run: fc-golden build %s",
                      name, links, name);
        else if (golden_open_folder(golden, folder) == 0)
            return 0;
    }
    return -1;
}

int golden_open_for(struct golden *golden, const struct request *request, cJSON *descriptor)
{
    if (!request->golden)
        return fail(ERROR_INPUT, "\"golden\" must be an object with a \"name\"");
    json_set_string(json_object(descriptor, "golden"), "name", request->golden);
    return golden_open(golden, request->golden) < 0 ? -1 : golden_check(golden);
}

const struct vmm *golden_vmm(const struct golden *golden)
{
    return vmm_named(golden->manifest.vmm.name);
}

void golden_close(struct golden *golden)
{
    if (golden->folder)
        close_fd(&golden->dir);
    free(golden->name);
    free(golden->folder);
    manifest_free(&golden->manifest);
    *golden = (struct golden){0};
}

bool golden_is_lazy(const struct golden *golden)
{
    return faccessat(golden->dir, GOLDEN_REMOTE, F_OK, 0) == 0;
}

cJSON *golden_host(void)
{
    AUTO_FREE char *cpu = arch_cpu_model();
    struct utsname system;

    uname(&system);
    return json_make("{'cpu':%s,'kernel':%s}", cpu, system.release);
}

static void add_stamp(struct buf *stamp, int dir, const char *path)
{
    struct stat file = {0};

    fstatat(dir, path, &file, 0);
    buf_printf(stamp, "%ju:%jd:%jd.%ld ", (uintmax_t)file.st_ino, (intmax_t)file.st_size,
               (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

static int check_host(const struct golden *golden, const struct vmm *vmm)
{
    AUTO_JSON cJSON *host = golden_host();

    if (arch_check_page_size(sysconf(_SC_PAGESIZE)) < 0)
        return -1;
    if (golden->manifest.agent_protocol > AGENT_PROTOCOL)
        return golden_refuse(golden, "was made by a newer fcvm");
    if (!json_is(host, "cpu", golden->manifest.host.cpu))
        return golden_refuse(golden, "was made on another CPU model");
    if (vmm->needs_same_kernel && !json_is(host, "kernel", golden->manifest.host.kernel))
        return golden_refuse(golden, "was made under another host kernel");
    return 0;
}

char *golden_stamp(const struct golden *golden)
{
    const struct vmm *vmm = golden_vmm(golden);
    AUTO_FREE char *program = vmm && check_host(golden, vmm) == 0 ? vmm_find(vmm) : NULL;
    struct buf stamp = {0};

    if (!program)
        return NULL;
    add_stamp(&stamp, AT_FDCWD, program);
    add_stamp(&stamp, golden->dir, GOLDEN_MANIFEST);
    add_stamp(&stamp, golden->dir, GOLDEN_REMOTE);
    for (int file = 0; file < GOLDEN_FILES; file++)
        add_stamp(&stamp, golden->dir, golden_file_names[file]);
    return buf_take(&stamp);
}

void golden_keep_verdict(const struct golden *golden, const char *stamp, const char *problem)
{
    AUTO_JSON cJSON *verdict = json_make("{'v':1,'stamp':%s,'problem':%s}", stamp, problem);
    json_save(golden->dir, VERDICT, verdict);
}

int golden_recall(const struct golden *golden)
{
    AUTO_FREE char *stamp = golden_stamp(golden);

    if (!stamp)
        return -1;
    AUTO_JSON cJSON *verdict = json_load(golden->dir, VERDICT);
    const char *problem = json_string(verdict, "problem", NULL);

    if (!verdict && error_is_shortage())
        return -1;
    return !json_is(verdict, "stamp", stamp) ? 1 : problem ? golden_refuse(golden, problem) : 0;
}

int golden_check(const struct golden *golden)
{
    int verdict = golden_recall(golden);

    if (verdict <= 0)
        return verdict;
    /* Of clones that start together, one does the hashing while the others wait on this lock. */
    double deadline = deadline_in(VERIFY_SECONDS);
    AUTO_CLOSE int turn = openat(golden->dir, GOLDEN_MANIFEST, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *verifier = find_sibling("fc-golden");
    AUTO_BUF struct buf ignored = {0};
    if (turn < 0)
        return fail_errno("cannot open %s/" GOLDEN_MANIFEST, golden->folder);
    if (!verifier || file_lock(turn, LOCK_EX, deadline) < 0)
        return -1;
    verdict = golden_recall(golden);
    if (verdict <= 0)
        return verdict;
    const struct vmm *vmm = golden_vmm(golden);
    AUTO_FREE char *program = vmm_find(vmm);
    AUTO_FREE char *version = program ? vmm_version(vmm, program) : NULL;
    if (!version)
        return -1;
    if (child_run((char *[]){verifier, "verify", "--folder", golden->folder, NULL}, &ignored,
                  deadline) == 0)
        return 0;
    /* With no verdict, it could not do its work, and that says nothing of the golden. */
    struct error complaint = error_save();
    return golden_recall(golden) < 0 ? -1 : error_restore(&complaint);
}

static char *checksum_of(const cJSON *document)
{
    AUTO_JSON cJSON *bare = json_copy(document);

    json_remove(bare, "sha256");
    AUTO_FREE char *text = json_print(bare);
    return digest_text(text);
}

void document_add_checksum(cJSON *document)
{
    AUTO_FREE char *checksum = checksum_of(document);
    json_set_string(document, "sha256", checksum);
}

bool document_is_intact(const cJSON *document)
{
    AUTO_FREE char *checksum = checksum_of(document);
    return json_is(document, "sha256", checksum);
}
