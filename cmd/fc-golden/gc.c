#include "commands.h"

#include "bake/image.h"
#include "golden/store.h"

static int run(const cJSON *options, const struct strings *operands)
{
    struct garbage garbage = golden_collect();
    double images = 0;

    (void)options, (void)operands;
    if (image_collect(&images) < 0)
        return -1;
    double total = garbage.goldens + garbage.chunks + images;
    AUTO_JSON cJSON *line = json_make("{'freed_bytes':%f,'goldens':%f,'images':%f,'chunks':%f}",
                                      total, garbage.goldens, images, garbage.chunks);
    if (!isatty(STDOUT_FILENO))
        return cli_print(line);
    cli_warn("freed %.1f MiB: %.1f of old goldens, %.1f of images and %.1f of chunks", total / MIB,
             garbage.goldens / MIB, images / MIB, garbage.chunks / MIB);
    return STATUS_OK;
}

const struct command command_gc = {
    "gc",
    "",
    "Frees the images, chunks and old goldens that nothing uses, and says how much.",
    "  fc-golden gc | jq .freed_bytes\n",
    {0},
    0,
    0,
    run};
