/* The options of a build, and whether a golden still matches them. */
#include "bake/bake.h"

#include "bake/apt.h"
#include "bake/authorities.h"
#include "bake/image.h"

enum { BROWSER_MEMORY_MIN = 512 };

/*
 * A rebuild may run in another folder. A link to a certificate is left as it is, since that is how
 * many are renewed.
 */
static int anchor_paths(cJSON *recorded)
{
    const char *image = json_string(recorded, "image", NULL);
    AUTO_FREE char *real = image ? realpath(image, NULL) : NULL;
    AUTO_FREE char *here = get_current_dir_name();
    cJSON *item;

    if (image && !real)
        return fail(ERROR_USAGE, "--image: cannot find %s", image);
    if (real)
        json_set_string(recorded, "image", real);
    cJSON_ArrayForEach (item, json_get(recorded, "ca")) {
        AUTO_FREE char *whole = xformat("%s/%s", here ? here : ".", item->valuestring);
        if (*item->valuestring != '/')
            cJSON_SetValuestring(item, whole);
    }
    return 0;
}

static int check(const struct build_options *options)
{
    if (!strcmp(options->vmm, "firecracker") && !strcmp(options->accel, "tcg"))
        return fail(ERROR_USAGE, "Firecracker needs KVM; use --vmm qemu with --accel tcg");
    if (options->memory_mib < BROWSER_MEMORY_MIN && options->has_browser)
        return fail(ERROR_USAGE, "Chromium needs --memory %d or more", BROWSER_MEMORY_MIN);
    if (options->memory_mib % 2)
        return fail(ERROR_USAGE, "--memory must be an even number of MiB");
    if (options->disk_mib && options->disk_mib < 16)
        return fail(ERROR_USAGE, "--disk must be 16M or more");
    if (options->ca_files.count && !options->has_browser)
        return fail(ERROR_USAGE, "--ca is for Chromium, and this golden has no browser");
    return apt_check_options(options);
}

int bake_choose_options(struct build_options *options, const cJSON *recorded, const cJSON *given)
{
    AUTO_BUILD_OPTIONS struct build_options typed = {0}, merged = {0};

    if (build_options_read(&typed, NULL, given) < 0 ||
        build_options_read(&merged, recorded, given) < 0)
        return -1;
    if (merged.image && (typed.suite || typed.mirrors.count))
        return fail(ERROR_USAGE, "--suite and --mirror do nothing with --image; give them to "
                                 "\"fc-golden image\", or forget a recorded --image with --reset");
    if (anchor_paths(merged.recorded) < 0 || build_options_read(options, merged.recorded, NULL) < 0)
        return -1;
    return check(options);
}

int bake_is_stale(const struct golden *golden, const struct build_options *options)
{
    const struct manifest *manifest = &golden->manifest;
    AUTO_JSON cJSON *host = golden_host();
    AUTO_STRINGS struct strings authorities = {0};

    if (golden_check(golden) < 0)
        return error_code() == ERROR_SYSTEM ? -1 : 1;
    if (!json_is(host, "cpu", manifest->host.cpu) ||
        !json_is(host, "kernel", manifest->host.kernel))
        return -fail(ERROR_GOLDEN, "the host has changed");
    if (!manifest->is_fork && strcmp(manifest->recipe, FCVM_RECIPE) != 0)
        return -fail(ERROR_GOLDEN, "this version of fcvm makes it differently");
    if (!cJSON_Compare(options->recorded, manifest->options.recorded, true))
        return -fail(ERROR_GOLDEN, "the options have changed");
    if (authorities_load(&options->ca_files, &authorities) < 0)
        return -1;
    if (!strings_equal(&authorities, &manifest->browser.authorities))
        return -fail(ERROR_GOLDEN, "the certificates of --ca have changed");
    return image_is_stale(golden, options);
}
