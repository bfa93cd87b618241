/*
 * The outside of a CDP message: enough to say where it goes. What is inside is not parsed, so it
 * may be of any size and depth, and arrives as it was written.
 */
#pragma once

#include "cdp/cdp.h"

enum { CDP_METHOD_MAX = 127 };

/* A client's. */
struct cdp_command {
    bool has_id;
    int id;
    char method[CDP_METHOD_MAX + 1];
    char session[CDP_ID_MAX + 1]; /* "" if it names none */
    const char *params;           /* an object within the text that was read, or NULL */
    size_t params_length;
};

/* Fails for what Chromium would refuse without naming its session. It may still find the id. */
int cdp_command_read(const char *text, struct cdp_command *command);

/* The caller frees it. */
char *cdp_command_print(const struct cdp_command *command);

/* The browser's. */
struct cdp_message {
    char *text;
    size_t length;
    bool is_reply;
    int id;
    char session[CDP_ID_MAX + 1]; /* "" if it names none */
};

/* `text` ends with a NUL, and must last. */
struct cdp_message cdp_message_read(char *text, size_t length);

/* Cuts the session's name off its text. */
void cdp_message_strip(struct cdp_message *message);
