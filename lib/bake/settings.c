/* The options of a build, and whether a golden still matches them. */
#include "bake/bake.h"

#include "bake/apt.h"
#include "bake/authorities.h"
#include "bake/image.h"

enum { BROWSER_MEMORY_MIN = 512 };

const struct option_spec image_options[] = {
    {"browser", 0, OPTION_CHOICE, "chromium-headless-shell|chromium|none", "default: the first"},
    {"package", 0, OPTION_LIST, "NAME", "add a Debian package; may be repeated"},
    {"suite", 0, OPTION_TEXT, "NAME", "Debian's release (default: a Debian host's, else stable)"},
    {"mirror", 0, OPTION_LIST, "URL", "Debian's archive; given again, its security updates"},
    {0}};

const struct option_spec bake_options[] = {
    {"vcpus", 0, OPTION_INTEGER, "N", "the guest's CPUs (default 2)", 1, 32},
    {"memory", 0, OPTION_SIZE, "SIZE", "the guest's memory (default 1G)", 16, 262144},
    {"vmm", 0, OPTION_CHOICE, "auto|firecracker|qemu", "default: the best that works"},
    {"accel", 0, OPTION_CHOICE, "auto|kvm|tcg", "tcg is QEMU's software emulation"},
    {"chromium-flag", 0, OPTION_LIST, "FLAG", "add a flag to Chromium's; may be repeated"},
    {"ca", 0, OPTION_LIST, "FILE", "have Chromium trust this private CA; may be repeated"},
    {"hugepages", 0, OPTION_FLAG, NULL, "use 2 MiB pages"},
    {"disk", 0, OPTION_SIZE, "SIZE", "write to a disk of this size instead of memory", 0, 1e6},
    {"image", 0, OPTION_TEXT, "FOLDER", "take kernel, initrd and root from FOLDER, not from apt"},
    {0}};

static int apply(const cJSON *given, cJSON *settings)
{
    return options_apply(bake_options, given, settings) < 0
               ? -1
               : options_apply(image_options, given, settings);
}

/*
 * A rebuild may run in another folder. A link to a certificate is left as it is, since that is how
 * many are renewed.
 */
static int anchor_paths(cJSON *settings)
{
    const char *image = json_string(settings, "image", NULL);
    AUTO_FREE char *real = image ? realpath(image, NULL) : NULL;
    AUTO_FREE char *here = get_current_dir_name();
    cJSON *item;

    if (image && !real)
        return fail(ERROR_USAGE, "--image: cannot find %s", image);
    if (real)
        json_set_string(settings, "image", real);
    cJSON_ArrayForEach (item, json_get(settings, "ca")) {
        AUTO_FREE char *whole = xformat("%s/%s", here ? here : ".", item->valuestring);
        if (*item->valuestring != '/')
            cJSON_SetValuestring(item, whole);
    }
    return 0;
}

static int check(const cJSON *settings)
{
    int memory = json_int(settings, "memory", 0), disk = json_int(settings, "disk", 0);
    bool has_browser = !json_is(settings, "browser", "none");

    if (json_is(settings, "vmm", "firecracker") && json_is(settings, "accel", "tcg"))
        return fail(ERROR_USAGE, "Firecracker needs KVM; use --vmm qemu with --accel tcg");
    if (memory < BROWSER_MEMORY_MIN && has_browser)
        return fail(ERROR_USAGE, "Chromium needs --memory %d or more", BROWSER_MEMORY_MIN);
    if (memory % 2)
        return fail(ERROR_USAGE, "--memory must be an even number of MiB");
    if (disk && disk < 16)
        return fail(ERROR_USAGE, "--disk must be 16M or more");
    if (json_get(settings, "ca") && !has_browser)
        return fail(ERROR_USAGE, "--ca is for Chromium, and this golden has no browser");
    return apt_check_settings(settings);
}

cJSON *bake_settings(const cJSON *recorded, const cJSON *given)
{
    AUTO_JSON cJSON *settings = json_make("{'vcpus':2,'memory':1024,'vmm':'auto','accel':'auto','"
                                          "browser':'chromium-headless-shell'}");
    AUTO_JSON cJSON *chosen = cJSON_CreateObject();

    if (apply(recorded, settings) < 0 || apply(given, chosen) < 0)
        return NULL;
    json_merge(settings, chosen);
    if (json_get(settings, "image") && (json_get(chosen, "suite") || json_get(chosen, "mirror"))) {
        error_set(ERROR_USAGE, "--suite and --mirror do nothing with --image; give them to "
                               "\"fc-golden image\", or forget a recorded --image with --reset");
        return NULL;
    }
    return anchor_paths(settings) < 0 || check(settings) < 0 ? NULL : TAKE(settings);
}

int bake_is_stale(const struct golden *golden, const cJSON *settings)
{
    AUTO_JSON cJSON *host = golden_host();

    if (golden_check(golden) < 0)
        return 1;
    if (!cJSON_Compare(host, json_get(golden->manifest, "host"), true))
        return -fail(ERROR_GOLDEN, "the host has changed");
    if (!cJSON_Compare(settings, json_get(golden->manifest, "options"), true))
        return -fail(ERROR_GOLDEN, "the options have changed");
    AUTO_JSON cJSON *authorities = authorities_load(json_get(settings, "ca"));
    if (!authorities)
        return -1;
    if (authorities->child &&
        !cJSON_Compare(authorities, json_get(golden->manifest, "browser.authorities"), true))
        return -fail(ERROR_GOLDEN, "the certificates of --ca have changed");
    return image_is_stale(golden, settings);
}
