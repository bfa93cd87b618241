#include "commands.h"

#include "clone/control_client.h"
#include "clone/copy.h"

/* As for scp, a colon names a clone only if no slash comes before it. */
static const char *split(const char *operand, char **id)
{
    size_t length = strcspn(operand, ":/");

    if (!length || operand[length] != ':')
        return operand;
    *id = xstrndup(operand, length);
    return operand + length + 1;
}

static int run(const cJSON *options, const struct strings *operands)
{
    AUTO_FREE char *source = NULL;
    AUTO_FREE char *target = NULL;
    const char *from = split(operands->item[0], &source), *to = split(operands->item[1], &target);

    (void)options;
    if (!source == !target)
        return fail(ERROR_USAGE, "one of the two paths must be in a clone, as ID:/tmp/file is");
    if (*(source ? from : to) != '/')
        return fail(ERROR_USAGE, "a path in a clone must start with a slash");
    AUTO_FREE char *id = control_find(source ?: target);
    return !id ? -1 : source ? copy_out(id, from, to) : copy_in(id, from, to);
}

const struct command command_cp = {
    "cp",
    "FROM TO",
    "Copies a file or a folder into a clone, or out of one.",
    "  fc-clone cp form.pdf \"$id\":/tmp/\n  fc-clone cp \"$id\":/tmp/log.txt .\n",
    {0},
    2,
    2,
    run};
