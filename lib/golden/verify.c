#include "golden/verify.h"

#include "base/digest.h"
#include "vmm/vm.h"

#include <sys/stat.h>

/* Sets *problem, which the caller frees, if the file is not as the manifest says. */
static int check_file(const struct golden *golden, enum golden_file file, char **problem)
{
    const char *name = golden_file_names[file], *wanted = golden->manifest.sha256[file];

    if (!*wanted && file == GOLDEN_DISK)
        return 0;
    if (file == GOLDEN_MEMORY && golden_is_lazy(golden)) {
        AUTO_JSON cJSON *remote = json_load(golden->dir, GOLDEN_REMOTE);
        if (!remote && !golden_error_is_damage())
            return -1;
        if (!document_is_intact(remote))
            *problem = xstrdup("is damaged: its list of chunks has changed");
        return 0;
    }
    AUTO_FREE char *found = digest_file(golden->dir, name);
    if (!found && !golden_error_is_damage())
        return -1;
    if (!found || strcmp(found, wanted) != 0)
        *problem = xformat("is damaged: its file \"%s\" %s", name,
                           found ? "has changed" : "cannot be read");
    return 0;
}

int golden_verify(const struct golden *golden)
{
    AUTO_FREE char *stamp = golden_stamp(golden);
    const struct vmm *vmm = stamp ? golden_vmm(golden) : NULL;
    const char *made_by = golden->manifest.vmm.version;
    AUTO_FREE char *program = vmm ? vmm_find(vmm) : NULL;
    AUTO_FREE char *version = program ? vmm_version(vmm, program) : NULL;
    AUTO_FREE char *problem = NULL;

    if (!version)
        return -1;
    if (strcmp(version, made_by) != 0)
        problem = xformat("was made with %s %s, and this is %s", vmm->name, made_by, version);
    for (int file = 0; file < GOLDEN_FILES && !problem; file++)
        if (check_file(golden, file, &problem) < 0)
            return -1;
    golden_keep_verdict(golden, stamp, problem);
    return problem ? golden_refuse(golden, problem) : 0;
}

int golden_finish(struct golden *draft)
{
    struct manifest *manifest = &draft->manifest;

    for (int file = 0; file < GOLDEN_FILES; file++) {
        const char *name = golden_file_names[file];
        AUTO_CLOSE int fd = openat(draft->dir, name, O_RDONLY | O_CLOEXEC);
        struct stat status;
        if (fd < 0 && errno == ENOENT)
            continue;
        /* The folder above keeps other users out; root's VMMs are other users, and must read. */
        if (fstat(fd, &status) < 0 || fchmod(fd, 0444) < 0 || fsync(fd) < 0)
            return fail_errno("cannot write %s/%s", draft->folder, name);
        if (*manifest->sha256[file])
            continue; /* an import's, which must be checked rather than believed */
        AUTO_FREE char *sum = digest_file(draft->dir, name);
        if (!sum)
            return -1;
        manifest_set(manifest, "files", name,
                     json_make("{'size':%f,'sha256':%s}", (double)status.st_size, sum));
    }
    cJSON *document = TAKE(manifest->document);
    document_add_checksum(document);
    manifest_take(manifest, document);
    if (json_save(draft->dir, GOLDEN_MANIFEST, document) < 0)
        return -1;
    return fsync(draft->dir) < 0 ? fail_errno("cannot write %s", draft->folder) : 0;
}
