#include "bench/fingerprint.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/wait.h"
#include "bench/record.h"
#include "golden/verify.h"
#include "job/pipeline.h"
#include "vmm/vm.h"

enum { VERSION_SECONDS = 60 };

static int add_program(cJSON *programs, const char *name)
{
    AUTO_FREE char *path = find_sibling(name);
    AUTO_FREE char *sum = path ? digest_file(AT_FDCWD, path) : NULL;
    AUTO_BUF struct buf version = {0};

    json_set(programs, name, json_make("%s", sum));
    if (!sum || sibling_run((const char *[]){name, "--version", NULL}, &version,
                            deadline_in(VERSION_SECONDS)) < 0)
        return -1;
    if (!ends_with(buf_text(&version), " " FCVM_VERSION "\n"))
        return fail(ERROR_FINGERPRINT, "%s is not of version " FCVM_VERSION, name);
    return 0;
}

static int add_golden(cJSON *fingerprint, const char *name)
{
    AUTO_GOLDEN struct golden golden = {0};

    if (golden_open(&golden, name) < 0)
        return -1;
    const struct vmm *vmm = golden_vmm(&golden);
    AUTO_FREE char *program = vmm ? vmm_find(vmm) : NULL;
    AUTO_FREE char *sum = program ? digest_file(AT_FDCWD, program) : NULL;
    json_set(fingerprint, "vmm", json_make("%s", sum));
    json_set_string(fingerprint, "golden", golden.manifest.checksum);
    if (!sum || golden_verify(&golden) < 0)
        return -1;
    if (strcmp(golden.manifest.fcvm_version, FCVM_VERSION) != 0)
        return golden_refuse(&golden, "was made by another version of fcvm");
    return 0;
}

static int add_captures(cJSON *fingerprint, const cJSON *captures)
{
    AUTO_BUF struct buf sums = {0};
    const cJSON *path;

    cJSON_ArrayForEach (path, captures) {
        AUTO_FREE char *sum = digest_file(AT_FDCWD, path->valuestring);
        if (!sum)
            return -1;
        buf_add_text(&sums, sum);
    }
    AUTO_FREE char *sum = digest_text(buf_text(&sums));
    json_set_string(fingerprint, "captures", sum);
    return 0;
}

static void note_problem(cJSON *fingerprint)
{
    AUTO_JSON cJSON *error = record_error("seal");
    json_set_string(fingerprint, "problem", json_string(error, "message", ""));
}

cJSON *fingerprint_take(const char *golden, const cJSON *captures)
{
    static const char *const programs[] = {"fc-golden", "fc-memserve", "fc-netslot",
                                           "fc-clone",  "fc-cdp-shot", "fc-reqbench"};
    cJSON *fingerprint = json_make("{'problem':null}");

    for (size_t i = 0; i < COUNT(programs); i++)
        if (add_program(json_object(fingerprint, "programs"), programs[i]) < 0)
            note_problem(fingerprint);
    if (golden && add_golden(fingerprint, golden) < 0)
        note_problem(fingerprint);
    if (captures && add_captures(fingerprint, captures) < 0)
        note_problem(fingerprint);
    return fingerprint;
}
