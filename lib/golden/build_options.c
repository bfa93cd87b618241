#include "golden/build_options.h"

#define DEFAULTS                                                                                   \
    "{'vcpus':2,'memory':1024,'vmm':'auto','accel':'auto','browser':'chromium-headless-shell'}"
#define INTO(member) FIELD(struct build_options, member)

const struct option_spec image_option_table[] = {
    {"browser", 0, OPTION_CHOICE, "chromium-headless-shell|chromium|none", "default: the first",
     INTO(browser)},
    {"package", 0, OPTION_LIST, "NAME", "add a Debian package; may be repeated", INTO(packages)},
    {"suite", 0, OPTION_TEXT, "NAME", "Debian's release (default: a Debian host's, else stable)",
     INTO(suite)},
    {"mirror", 0, OPTION_LIST, "URL", "Debian's archive; given again, its security updates",
     INTO(mirrors)},
    {0}};

const struct option_spec build_option_table[] = {
    {"vcpus", 0, OPTION_INTEGER, "N", "the guest's CPUs (default 2)", 1, 32, INTO(vcpus)},
    {"memory", 0, OPTION_SIZE, "SIZE", "the guest's memory (default 1G)", 16, 262144,
     INTO(memory_mib)},
    {"vmm", 0, OPTION_CHOICE, "auto|firecracker|qemu", "default: the best that works", INTO(vmm)},
    {"accel", 0, OPTION_CHOICE, "auto|kvm|tcg", "tcg is QEMU's software emulation", INTO(accel)},
    {"chromium-flag", 0, OPTION_LIST, "FLAG", "add a flag to Chromium's; may be repeated",
     INTO(chromium_flags)},
    {"ca", 0, OPTION_LIST, "FILE", "have Chromium trust this private CA; may be repeated",
     INTO(ca_files)},
    {"draw", 0, OPTION_CHOICE, "on-demand|always", "a capture's frames (default: on-demand)",
     INTO(draw)},
    {"hugepages", 0, OPTION_FLAG, NULL, "use 2 MiB pages", INTO(hugepages)},
    {"disk", 0, OPTION_SIZE, "SIZE", "write to a disk of this size instead of memory", 0, 1e6,
     INTO(disk_mib)},
    {"image", 0, OPTION_TEXT, "FOLDER", "take kernel, initrd and root from FOLDER, not from apt",
     INTO(image)},
    {0}};

/* Unlike other options, a list replaces the one before it. */
static int overlay(cJSON *options, const cJSON *given)
{
    AUTO_JSON cJSON *checked = cJSON_CreateObject();

    if (options_apply(build_option_table, given, checked) < 0 ||
        options_apply(image_option_table, given, checked) < 0)
        return -1;
    json_merge(options, checked);
    return 0;
}

int build_options_read(struct build_options *options, const cJSON *recorded, const cJSON *given)
{
    *options = (struct build_options){.recorded = json_make(DEFAULTS)};
    int result = overlay(options->recorded, recorded) < 0 ? -1 : overlay(options->recorded, given);

    options_read(build_option_table, options->recorded, options);
    options_read(image_option_table, options->recorded, options);
    options->has_browser = strcmp(options->browser, "none") != 0;
    return result;
}

void build_options_free(struct build_options *options)
{
    options_free(build_option_table, options);
    options_free(image_option_table, options);
    cJSON_Delete(TAKE(options->recorded));
}
