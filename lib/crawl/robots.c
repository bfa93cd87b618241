#include "crawl/robots.h"

#include "base/text.h"
#include "base/text_file.h"

#include <ctype.h>

/*
 * One spelling for comparing: unreserved characters bare, other escapes in capitals, and what is
 * not ASCII escaped. In a path, * and $ are escaped too, since that is how a rule names them.
 */
static char *canonical(const char *text, bool is_rule)
{
    struct buf out = {0};

    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool escaped = *at == '%' && isxdigit(at[1]) && isxdigit(at[2]);
        int byte = escaped ? (int)strtol((char[]){(char)at[1], (char)at[2], 0}, NULL, 16) : *at;
        bool special = is_rule && (byte == '*' || (byte == '$' && !at[1]));
        bool bare = isalnum(byte) || (byte && strchr("-._~", byte)) ||
                    (!escaped && (special || strchr(":/?[]@!&()+,;=", byte)));
        buf_printf(&out, bare ? "%c" : "%%%02X", byte);
        at += escaped ? 2 : 0;
    }
    return buf_take(&out);
}

/* Each piece between stars can take its earliest match, so there is no need to backtrack. */
static bool matches(const char *rule, const char *path)
{
    size_t size = strcspn(rule, "*$");

    if (strncmp(rule, path, size) != 0)
        return false;
    for (path += size, rule += size; *rule == '*'; rule += size) {
        size = strcspn(++rule, "*$");
        size_t left = strlen(path);
        if (rule[size] == '$')
            return left >= size && !strncmp(path + left - size, rule, size);
        if (!(path = memmem(path, left, rule, size)))
            return false;
        path += size;
    }
    return !*rule || !*path;
}

static size_t longest_match(const struct strings *rules, const char *path)
{
    size_t longest = 0;

    STRINGS_EACH (rule, *rules)
        if (strlen(rule) > longest && matches(rule, path))
            longest = strlen(rule);
    return longest;
}

bool robots_allow(const struct robots *robots, const char *path)
{
    AUTO_FREE char *asked = xstrndup(path, strcspn(path, "#"));
    AUTO_FREE char *plain = robots->disallowed.count ? canonical(asked, false) : NULL;

    return !plain || !strcmp(plain, "/robots.txt") ||
           longest_match(&robots->allowed, plain) >= longest_match(&robots->disallowed, plain);
}

enum { ANYONE, US, AUDIENCES };

struct parser {
    struct robots rules[AUDIENCES];
    bool addressed[AUDIENCES]; /* by the group that is being read */
    bool named, in_rules;
};

static void take_agent(struct parser *parser, const char *value)
{
    size_t length = strlen(ROBOTS_AGENT);

    if (parser->in_rules)
        parser->addressed[ANYONE] = parser->addressed[US] = parser->in_rules = false;
    parser->addressed[ANYONE] |= *value == '*';
    parser->addressed[US] |= !strncasecmp(value, ROBOTS_AGENT, length) &&
                             !isalpha((unsigned char)value[length]) && value[length] != '-' &&
                             value[length] != '_';
    parser->named |= parser->addressed[US];
}

static void take_record(struct parser *parser, const char *key, const char *value)
{
    bool allows = !strcasecmp(key, "allow"), delays = !strcasecmp(key, "crawl-delay");

    if (!strcasecmp(key, "user-agent"))
        take_agent(parser, value);
    if (!allows && !delays && strcasecmp(key, "disallow") != 0)
        return;
    parser->in_rules |= !delays; /* RFC 9309 lets no other record end a run of agents */
    for (int i = 0; i < AUDIENCES && *value; i++) {
        struct robots *rules = &parser->rules[i];
        if (parser->addressed[i] && !delays)
            strings_add(allows ? &rules->allowed : &rules->disallowed, canonical(value, true));
        else if (parser->addressed[i] && strtod(value, NULL) > rules->delay)
            rules->delay = MIN(strtod(value, NULL), ROBOTS_DELAY_MAX);
    }
}

struct robots robots_parse(const char *text, size_t length)
{
    struct lines lines = {.ended = length <= ROBOTS_BYTES_MAX}; /* a cut rule would match more */
    struct parser parser = {0};

    lines_feed(&lines, text, MIN(length, ROBOTS_BYTES_MAX));
    for (const char *line; (line = lines_peek(&lines, &length)); lines_drop(&lines)) {
        AUTO_FREE char *record = xstrndup(line, length);
        *strchrnul(record, '#') = '\0';
        const char *colon = strchr(record, ':');
        if (!colon)
            continue;
        AUTO_FREE char *key = lines_trimmed(record, (size_t)(colon - record));
        AUTO_FREE char *value = lines_trimmed(colon + 1, strlen(colon + 1));
        take_record(&parser, key, value);
    }
    lines_free(&lines);
    robots_free(&parser.rules[parser.named ? ANYONE : US]);
    return parser.rules[parser.named ? US : ANYONE];
}

void robots_free(struct robots *robots)
{
    strings_free(&robots->allowed);
    strings_free(&robots->disallowed);
}
