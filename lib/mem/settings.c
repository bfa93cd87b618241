#include "mem/settings.h"

#include "base/service.h"
#include "vmm/vm.h"

#define INTO(member) FIELD(struct mem_settings, member)

const char *const memory_mode_names[] = {"file", "minor", "copy"};

const struct option_spec mem_options[] = {
    {"mode", 0, OPTION_CHOICE, "file|minor|copy", "how clones get their pages (default file)",
     INTO(mode)},
    {"no-replay", 0, OPTION_FLAG, NULL, "neither use nor update the working set",
     INTO(no_prefault)},
    {"small-pages", 0, OPTION_FLAG, NULL, "copy 4 KiB at a time: slower, but in less memory",
     INTO(small_pages)},
    {"copy-first", 0, OPTION_FLAG, NULL, "start no clone until the server has its copy",
     INTO(copy_first)},
    {"trace", 0, OPTION_TEXT, "FILE", "append each clone's figures and faults to FILE",
     INTO(trace)},
    {"linger", 0, OPTION_DURATION, "TIME", "keep the server this long after its last use", 0, 1e7,
     INTO(linger)},
    {0}};

int mem_settings_read(struct mem_settings *settings, const cJSON *mem, const struct golden *golden)
{
    const struct vmm *vmm = golden_vmm(golden);
    bool only_copy = vmm && !vmm->maps_huge_files && golden->manifest.options.hugepages;
    bool streams = golden_is_lazy(golden) && vmm_check_userfaultfd() == 0;
    cJSON *described = json_make(
        "{'mode':%s}", memory_mode_names[only_copy || streams ? MEMORY_COPY : MEMORY_FILE]);

    *settings = (struct mem_settings){.linger = SERVICE_LINGER_SECONDS, .described = described};
    if (!vmm || options_apply(mem_options, mem, described) < 0)
        return -1;
    options_read(mem_options, described, settings);

    /* The flag is --no-replay, but descriptors say "replay". */
    settings->no_prefault |= cJSON_IsFalse(json_get(mem, "replay"));
    json_set(described, "replay", cJSON_CreateBool(!settings->no_prefault));
    json_remove(described, "no_replay");
    if (only_copy && settings->mode != MEMORY_COPY)
        return fail(ERROR_UNSUPPORTED,
                    "%s takes 2 MiB pages in copy mode only; use --mode copy, or a "
                    "golden built without --hugepages",
                    vmm->name);
    if (settings->mode != MEMORY_FILE && vmm_check_userfaultfd() < 0)
        return fail_context("--mode %s", memory_mode_names[settings->mode]);
    return 0;
}

void mem_settings_free(struct mem_settings *settings)
{
    options_free(mem_options, settings);
    cJSON_Delete(TAKE(settings->described));
}

bool mem_takes_blocks(const struct mem_settings *settings, const struct golden *golden)
{
    return settings->mode == MEMORY_FILE && !settings->no_prefault && !settings->small_pages &&
           !golden->manifest.options.hugepages;
}

int mem_anchor_trace(cJSON *mem)
{
    const char *trace = json_string(mem, "trace", NULL);

    if (!trace)
        return 0;
    AUTO_CLOSE int fd = open(trace, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    AUTO_FREE char *path = fd < 0 ? NULL : realpath(trace, NULL);
    if (!path)
        return fail(ERROR_USAGE, "cannot write %s: %s", trace, strerror(errno));
    json_set_string(mem, "trace", path);
    return 0;
}
