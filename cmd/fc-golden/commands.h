/* fc-golden's commands, each in the file of its name. */
#pragma once

#include "cli/cli.h"
#include "golden/golden.h"

extern const struct command command_build, command_use, command_list, command_show, command_verify,
    command_rm, command_gc, command_doctor, command_fork, command_export, command_import,
    command_image;

/* After an image was made from apt: says so if its lists could not be brought up to date. */
void warn_of_old_lists(const struct build_options *options);

/* The first operand, or the default golden's name. */
const char *named_golden(const struct strings *operands);

/* The guest that $FCVM_IMAGE names, as in a container; or NULL. */
const char *default_image(void);
