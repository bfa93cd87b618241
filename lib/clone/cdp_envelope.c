#include "clone/cdp_envelope.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>

#define SESSION_KEY ",\"sessionId\":\""
#define REPLY_START "{\"id\":"

/* Each of these returns what follows the thing at `at`, or NULL if that is malformed. */

static const char *skip_blanks(const char *at)
{
    return at ? at + strspn(at, " \t\r\n") : NULL;
}

static const char *skip_mark(const char *at, char mark)
{
    at = skip_blanks(at);
    return at && *at == mark ? skip_blanks(at + 1) : NULL;
}

static const char *skip_string(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\' && at[1];)
        at += 2;
    return *at == '"' ? at + 1 : NULL;
}

/* Chromium allows comments, and one could hide a bracket from us. */
static const char *skip_object(const char *at)
{
    size_t depth = 0;

    do {
        at += strcspn(at, "\"{}[]/");
        if (!*at || *at == '/')
            return NULL;
        depth += *at == '{' || *at == '[';
        depth -= *at == '}' || *at == ']';
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (at && depth);
    return at;
}

/* A string with no escapes. */
static const char *read_word(const char *at, char *into, size_t most)
{
    size_t length = *at == '"' ? strcspn(at + 1, "\"\\") : SIZE_MAX;

    if (length > most || at[1 + length] != '"')
        return NULL;
    *(char *)mempcpy(into, at + 1, length) = '\0';
    return at + length + 2;
}

static const char *read_id(const char *at, int *id)
{
    char *end;
    double number = strtod(at, &end);

    if (end == at || !(number >= INT_MIN && number <= INT_MAX) || number != floor(number))
        return NULL;
    *id = (int)number;
    return end;
}

static const char *read_member(const char *at, struct cdp_command *command)
{
    char key[sizeof "sessionId"];

    if (!(at = skip_mark(read_word(at, key, sizeof key - 1), ':')))
        return NULL;
    if (!strcmp(key, "id")) {
        at = read_id(at, &command->id);
        command->has_id = at;
        return at;
    }
    if (!strcmp(key, "method"))
        return read_word(at, command->method, CDP_METHOD_MAX);
    if (starts_with(at, "null"))
        return at + strlen("null");
    if (!strcmp(key, "sessionId"))
        return read_word(at, command->session, CDP_ID_MAX);
    const char *end = !strcmp(key, "params") && *at == '{' ? skip_object(at) : NULL;
    command->params = end ? at : NULL;
    command->params_length = end ? (size_t)(end - at) : 0;
    return end;
}

int cdp_command_read(const char *text, struct cdp_command *command)
{
    const char *at = skip_mark(text, '{');

    *command = (struct cdp_command){0};
    while (at && (at = read_member(at, command)) && skip_mark(at, ','))
        at = skip_mark(at, ',');
    at = skip_mark(at, '}');
    if (!at || *at || !command->has_id || !*command->method)
        return fail(ERROR_INPUT, "a command is a JSON object with an integer id and a method, and "
                                 "perhaps an object of params and a sessionId");
    return 0;
}

char *cdp_command_print(const struct cdp_command *command)
{
    struct buf text = {0};

    buf_printf(&text, "{\"id\":%d,\"method\":\"%s\"", command->id, command->method);
    if (command->params) {
        buf_add_text(&text, ",\"params\":");
        buf_add(&text, command->params, command->params_length);
    }
    if (*command->session)
        buf_printf(&text, SESSION_KEY "%s\"", command->session);
    buf_add_text(&text, "}");
    return buf_take(&text);
}

/* Chromium puts a reply's id first, and any message's session last. */
struct cdp_message cdp_message_read(char *text, size_t length)
{
    struct cdp_message message = {text, length};
    const char *tail = text + length - MIN(length, strlen(SESSION_KEY "\"}") + CDP_ID_MAX), *key;

    message.is_reply =
        starts_with(text, REPLY_START) && read_id(text + strlen(REPLY_START), &message.id);
    for (; (key = strstr(tail, SESSION_KEY)); tail = key + 1) {
        const char *rest = read_word(key + strlen(SESSION_KEY) - 1, message.session, CDP_ID_MAX);
        if (rest && !strcmp(rest, "}"))
            return message;
    }
    *message.session = '\0';
    return message;
}

void cdp_message_strip(struct cdp_message *message)
{
    if (!*message->session)
        return;
    message->length -= strlen(SESSION_KEY "\"") + strlen(message->session);
    memcpy(message->text + message->length - 1, "}", sizeof "}");
}
