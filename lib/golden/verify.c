#include "golden/verify.h"

#include "base/digest.h"
#include "vmm/vm.h"

#include <sys/stat.h>

static char *file_problem(const struct golden *golden, const char *file)
{
    const char *wanted =
        json_string(json_get(json_get(golden->manifest, "files"), file), "sha256", NULL);

    if (!wanted && !strcmp(file, "disk"))
        return NULL;
    if (!strcmp(file, "memory") && golden_is_lazy(golden)) {
        AUTO_JSON cJSON *remote = json_load(golden->dir, GOLDEN_REMOTE);
        return document_is_intact(remote) ? NULL
                                          : xstrdup("is damaged: its list of chunks has changed");
    }
    AUTO_FREE char *found = digest_file(golden->dir, file);
    if (found && wanted && !strcmp(found, wanted))
        return NULL;
    return xformat("is damaged: its file \"%s\" %s", file,
                   found ? "has changed" : "cannot be read");
}

int golden_verify(const struct golden *golden)
{
    AUTO_FREE char *stamp = golden_stamp(golden);
    const char *name = json_string(golden->manifest, "vmm.name", "");
    const char *made_by = json_string(golden->manifest, "vmm.version", "");
    AUTO_FREE char *program = stamp ? vmm_find(vmm_named(name)) : NULL;
    AUTO_FREE char *version = program ? vmm_version(vmm_named(name), program) : NULL;
    AUTO_FREE char *problem = NULL;

    if (!version)
        return -1;
    if (strcmp(version, made_by) != 0)
        problem = xformat("was made with %s %s, and this is %s", name, made_by, version);
    for (const char *const *file = golden_files; *file && !problem; file++)
        problem = file_problem(golden, *file);
    golden_keep_verdict(golden, stamp, problem);
    return problem ? golden_refuse(golden, problem) : 0;
}

int golden_finish(struct golden *draft)
{
    cJSON *files = json_object(draft->manifest, "files");

    for (const char *const *file = golden_files; *file; file++) {
        AUTO_CLOSE int fd = openat(draft->dir, *file, O_RDONLY | O_CLOEXEC);
        struct stat status;
        if (fd < 0 && errno == ENOENT)
            continue;
        /* The folder above keeps other users out; root's VMMs are other users, and must read. */
        if (fstat(fd, &status) < 0 || fchmod(fd, 0444) < 0 || fsync(fd) < 0)
            return fail_errno("cannot write %s/%s", draft->folder, *file);
        if (json_get(files, *file))
            continue; /* an import's, which must be checked rather than believed */
        AUTO_FREE char *sum = digest_file(draft->dir, *file);
        if (!sum)
            return -1;
        json_set(files, *file, json_make("{'size':%f,'sha256':%s}", (double)status.st_size, sum));
    }
    document_add_checksum(draft->manifest);
    if (json_save(draft->dir, GOLDEN_MANIFEST, draft->manifest) < 0)
        return -1;
    return fsync(draft->dir) < 0 ? fail_errno("cannot write %s", draft->folder) : 0;
}
