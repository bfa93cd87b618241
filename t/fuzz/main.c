/* libFuzzer's entry. $FCVM_FUZZ names the target, whose seed is written to the corpus folder. */
#include "targets.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const struct target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    const char *name = getenv("FCVM_FUZZ");
    AUTO_FREE char *seed = xformat("%s/seed", (*argv)[*argc - 1]);

    for (size_t i = 0; i < COUNT(targets); i++)
        if (name && !strcmp(name, targets[i].name))
            target = &targets[i];
    REQUIRE(target);
    return file_replace(AT_FDCWD, seed, target->seed, target->seed_length, 0666);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    target->run((const char *)bytes, length);
    return 0;
}
