#include "lease/tokens.h"

#include "base/text.h"
#include "base/text_file.h"
#include "golden/golden.h"

/* Those of a bearer token in RFC 6750. A quote or a comma is more likely a slip than part of one.
 */
#define TOKEN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/="

enum { LIMIT_DIGITS_MAX = 6, WORDS_MAX = 6, LIST_MAX = 1000 };

static size_t blank_length(const char *text)
{
    size_t size = utf8_decode(text, strnlen(text, 4), NULL), left = size;

    lines_trim(&text, &left);
    return left ? 0 : size;
}

/* It stops at a comment, and once the line is sure to be wrong. */
static void split(const char *line, struct strings *words)
{
    while (*line && *line != '#' && words->count < WORDS_MAX) {
        size_t length = 0;
        while (line[length] && !blank_length(line + length))
            length++;
        if (length)
            strings_add(words, xstrndup(line, length));
        line += length ?: blank_length(line);
    }
}

static const char *value_of(const char *word, const char *key)
{
    return strncasecmp(word, key, strlen(key)) ? NULL : word + strlen(key);
}

static bool is_setting(const char *word)
{
    return value_of(word, "leases=") || value_of(word, "forks=") || value_of(word, "goldens=");
}

static int read_limit(const char *key, const char *value, int least, int *limit)
{
    size_t digits = strspn(value, "0123456789");

    if (*limit != NO_LIMIT)
        return fail(ERROR_USAGE, "%s is given twice", key);
    if (!digits || digits > LIMIT_DIGITS_MAX || value[digits] ||
        (*limit = (int)strtol(value, NULL, 10)) < least)
        return fail(ERROR_USAGE, "%s takes a whole number from %d to 999999", key, least);
    return 0;
}

static int read_goldens(const char *value, struct strings *goldens)
{
    AUTO_FREE char *copy = xstrdup(value);

    if (goldens->count)
        return fail(ERROR_USAGE, "goldens= is given twice");
    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        if (golden_check_name(name) < 0 || goldens->count == LIST_MAX)
            return fail(ERROR_USAGE,
                        "goldens= takes up to %d names of goldens, with commas and no spaces "
                        "between them",
                        LIST_MAX);
        strings_add(goldens, xstrdup(name));
    }
    return 0;
}

static int read_setting(const char *word, struct grant *grant)
{
    const char *value;

    if ((value = value_of(word, "leases=")))
        return read_limit("leases=", value, 1, &grant->most_leases);
    if ((value = value_of(word, "forks=")))
        return read_limit("forks=", value, 0, &grant->most_forks);
    if ((value = value_of(word, "goldens=")))
        return read_goldens(value, &grant->goldens);
    return fail(ERROR_USAGE, "after the token, a line takes only leases=N, forks=N and "
                             "goldens=A,B, with no spaces inside them");
}

/* The least length also keeps a heading, such as "name token", from becoming a way in. */
static int read_grant(const struct strings *words, struct grant *grant)
{
    const char *token = words->item[1];

    if (!token || is_setting(token))
        return fail(ERROR_USAGE, "a line needs a name, a space and a token, or else # before it");
    if (!golden_is_word(words->item[0]))
        return fail(ERROR_USAGE, "a name is up to 64 letters, digits, dots, dashes and "
                                 "underscores, starting with a letter or digit");
    if (strlen(token) < TOKEN_LENGTH_MIN || token[strspn(token, TOKEN_CHARACTERS)])
        return fail(ERROR_USAGE,
                    "a token is %d or more letters, digits and -._~+/=, with no quotes "
                    "(openssl rand -hex 16 makes one), and a heading needs # before it",
                    TOKEN_LENGTH_MIN);
    grant->name = xstrdup(words->item[0]);
    grant->token = xstrdup(token);
    for (size_t i = 2; i < words->count; i++)
        if (read_setting(words->item[i], grant) < 0)
            return -1;
    return 0;
}

static int add_line(const char *line, struct grants *grants)
{
    AUTO_STRINGS struct strings words = {0};

    split(line, &words);
    if (!words.count)
        return 0;
    if (grants->count == TOKENS_MAX)
        return fail(ERROR_USAGE, "a file may have at most %d names", TOKENS_MAX);
    grants->item = xrealloc(grants->item, (grants->count + 1) * sizeof *grants->item);
    struct grant *grant = &grants->item[grants->count++];
    *grant = (struct grant){.most_leases = NO_LIMIT, .most_forks = NO_LIMIT};
    if (read_grant(&words, grant) < 0)
        return -1;
    for (const struct grant *earlier = grants->item; earlier < grant; earlier++)
        if (!strcmp(earlier->name, grant->name) || !strcmp(earlier->token, grant->token))
            return fail(ERROR_USAGE, "an earlier line has the same %s",
                        strcmp(earlier->name, grant->name) ? "token" : "name");
    return 0;
}

int tokens_load(const char *path, struct grants *into)
{
    AUTO_STRINGS struct strings lines = {0};

    if (lines_load(path, &lines) < 0)
        return fail_as(ERROR_USAGE);
    for (size_t i = 0; i < lines.count; i++)
        if (add_line(lines.item[i], into) < 0)
            return fail_context("%s, line %zu", path, i + 1);
    return 0;
}

void grant_free(struct grant *grant)
{
    free(TAKE(grant->name));
    free(TAKE(grant->token));
    strings_free(&grant->goldens);
}

void grants_free(struct grants *grants)
{
    while (grants->count)
        grant_free(&grants->item[--grants->count]);
    free(TAKE(grants->item));
}
