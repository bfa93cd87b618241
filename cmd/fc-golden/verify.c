#include "commands.h"

#include "golden/verify.h"

/* How golden_check() names the very one that it has open. */
static const struct option_spec options[] = {{"folder", 0, OPTION_TEXT, "PATH", NULL}, {0}};

static int run(const cJSON *given, const struct strings *operands)
{
    const char *folder = json_string(given, "folder", NULL);
    AUTO_GOLDEN struct golden golden = {0};

    if ((folder ? golden_open_folder(&golden, folder)
                : golden_open(&golden, named_golden(operands))) < 0)
        return -1;
    return golden_verify(&golden);
}

const struct command command_verify = {
    "verify",
    "[NAME]",
    "Hashes a golden's files, and checks that this host can restore it.",
    "  fc-golden verify news || fc-golden build news\n",
    {options},
    0,
    1,
    run};
