#include "golden/manifest.h"

const char *const golden_file_names[GOLDEN_FILES] = {"kernel", "initrd", "root",
                                                     "state",  "memory", "disk"};

static const char *text_at(const cJSON *json, const char *path)
{
    return json_string(json, path, "");
}

int manifest_take(struct manifest *manifest, cJSON *document)
{
    const cJSON *vmm = json_get(document, "vmm"), *browser = json_get(document, "browser");
    const cJSON *files = json_get(document, "files");

    manifest_free(manifest);
    *manifest = (struct manifest){
        .document = document,
        .version = json_number(document, "v", 0),
        .agent_protocol = json_int(document, "agent", 0),
        .name = text_at(document, "name"),
        .fcvm_version = text_at(document, "fcvm"),
        .checksum = text_at(document, "sha256"),
        .recipe = text_at(document, "recipe"),
        .not_packed = text_at(document, "not_packed"),
        .is_fork = json_get(document, "fork"),
        .runs_linux = json_get(document, "image") || json_get(browser, "argv"),
        .host = {text_at(document, "host.cpu"), text_at(document, "host.kernel")},
        .vmm = {text_at(vmm, "name"), text_at(vmm, "version"), text_at(vmm, "why"),
                json_is(vmm, "accel", "tcg"), json_is(vmm, "irqchip", "kernel"),
                cJSON_IsFalse(json_get(vmm, "nesting")), json_true(vmm, "lacked_kvm"),
                json_number(vmm, "bake_s", -1)},
        .browser = {.version = text_at(browser, "version"),
                    .standby = standby_tab_read(json_get(browser, "standby"), NULL),
                    .warm_renderer = json_true(browser, "warm_renderer"),
                    .on_demand = json_true(browser, "on_demand")},
        .is_baked = files};
    json_to_strings(json_get(browser, "argv"), &manifest->browser.argv);
    json_to_strings(json_get(browser, "authorities"), &manifest->browser.authorities);
    for (int file = 0; file < GOLDEN_FILES; file++)
        manifest->sha256[file] = text_at(json_get(files, golden_file_names[file]), "sha256");
    return build_options_read(&manifest->options, json_get(document, "options"), NULL);
}

void manifest_free(struct manifest *manifest)
{
    cJSON_Delete(manifest->document);
    build_options_free(&manifest->options);
    strings_free(&manifest->browser.argv);
    strings_free(&manifest->browser.authorities);
    *manifest = (struct manifest){0};
}

void manifest_set(struct manifest *manifest, const char *section, const char *key, cJSON *value)
{
    cJSON *document = TAKE(manifest->document);

    if (value)
        json_set(section ? json_object(document, section) : document, key, value);
    else
        json_remove(section ? json_get(document, section) : document, key);
    manifest_take(manifest, document);
}
