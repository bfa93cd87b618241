#include "block/rule.h"

#include "base/text.h"
#include "base/url_compare.h"

#include <arpa/inet.h>
#include <ctype.h>

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_."
#define BLANKS " \t"

enum { HOST_MAX = 253, PATTERN_MAX = 1000 };

/* A kind of 0 is one that is never paused for us. */
static const struct {
    const char *names;
    unsigned kinds;
} kind_names[] = {{" script ", BLOCK_SCRIPT},
                  {" image ", BLOCK_IMAGE},
                  {" stylesheet css ", BLOCK_STYLE},
                  {" xmlhttprequest xhr ", BLOCK_XHR},
                  {" subdocument frame ", BLOCK_FRAME},
                  {" font ", BLOCK_FONT},
                  {" media ", BLOCK_MEDIA},
                  {" ping beacon ", BLOCK_PING},
                  {" other ", BLOCK_OTHER},
                  {" document doc ", BLOCK_PAGE},
                  {" all ", BLOCK_REQUESTS},
                  {" object popup websocket webrtc generichide elemhide ", 0}};

static bool is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);

    for (const char *at = words; length && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void to_lower_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

/* The name as a browser spells it, which the caller frees; or NULL if it is none. */
static char *spell_host(const char *text, size_t length)
{
    AUTO_FREE char *host = xstrndup(text, length);
    bool is_foreign = false;

    for (const char *at = host; *at; at++) {
        is_foreign |= (unsigned char)*at >= 0x80;
        if ((unsigned char)*at < 0x80 && !strchr(HOST_LETTERS, *at))
            return NULL;
    }
    if (is_foreign) {
        AUTO_FREE char *url = xformat("http://%s/", host);
        free(host);
        host = url_host(url);
    }
    return host && *host && *host != '.' && !ends_with(host, ".") && !strstr(host, "..") &&
                   strlen(host) <= HOST_MAX && !host[strspn(host, HOST_LETTERS)]
               ? TAKE(host)
               : NULL;
}

static bool take_host(const struct block_reader *reader, const char *name)
{
    AUTO_FREE char *host = spell_host(name, strlen(name) - ends_with(name, "."));

    if (host)
        reader->take(reader->context, &(struct block_rule){host, "", "", BLOCK_REQUESTS});
    return host;
}

static bool is_address(const char *word)
{
    AUTO_FREE char *bare = xstrndup(word, strcspn(word, "%"));
    struct in6_addr address;

    return !strcmp(bare, "0") || inet_pton(AF_INET, bare, &address) == 1 ||
           inet_pton(AF_INET6, bare, &address) == 1;
}

/* Every hosts file names the machine itself, and some give other names their true addresses. */
static enum block_line read_hosts(const struct block_reader *reader, const char *address,
                                  char *names)
{
    bool leads_nowhere =
        is_one_of(address, " 0 0.0.0.0 :: ::0 ::1 ") || starts_with(address, "127.");
    enum block_line outcome = BLOCK_LINE_BLANK;

    *strchrnul(names, '#') = '\0';
    for (char *name; (name = strsep(&names, BLANKS));) {
        if (!*name || starts_with(name, "ip6-") ||
            is_one_of(name, " localhost localhost.localdomain local broadcasthost 0.0.0.0 "))
            continue;
        enum block_line one =
            leads_nowhere && take_host(reader, name) ? BLOCK_LINE_USED : BLOCK_LINE_UNUSED;
        outcome = MAX(outcome, one);
    }
    return outcome;
}

/* People also write *.a.test and https://a.test/, and a spreadsheet adds quotes and commas. */
static bool read_domain(const struct block_reader *reader, char *name)
{
    static const char *const starts[] = {"\"", "https://", "http://", "*.", "."};
    size_t length;

    for (size_t i = 0; !reader->is_adblock && i < COUNT(starts); i++)
        name += starts_with(name, starts[i]) ? strlen(starts[i]) : 0;
    for (length = strlen(name); !reader->is_adblock && length && strchr("\",;/", name[length - 1]);)
        name[--length] = '\0';
    if (reader->is_adblock && (!isalnum((unsigned char)*name) || strchr("-_.", name[length - 1])))
        return false;
    return (strchr(name, '.') || !strcmp(name, "localhost")) && take_host(reader, name);
}

static bool read_options(char *options, struct block_rule *rule)
{
    unsigned wanted = 0, unwanted = 0;
    bool names_kinds = false;

    for (char *option; (option = strsep(&options, ","));) {
        bool negated = *option == '~';
        size_t i = 0;
        while (i < COUNT(kind_names) && !is_one_of(option + negated, kind_names[i].names))
            i++;
        if (i < COUNT(kind_names)) {
            *(negated ? &unwanted : &wanted) |= kind_names[i].kinds;
            names_kinds |= !negated;
        } else if (is_one_of(option, " third-party 3p ~first-party ~1p ")) {
            rule->flags |= BLOCK_THIRD_PARTY;
        } else if (is_one_of(option, " ~third-party ~3p first-party 1p ")) {
            rule->flags |= BLOCK_FIRST_PARTY;
        } else if (!strcmp(option, "important")) {
            rule->flags |= BLOCK_IMPORTANT;
        } else if (starts_with(option, "domain=") || starts_with(option, "from=")) {
            rule->domains = strchr(option, '=') + 1;
        } else if (strcmp(option, "match-case") != 0) {
            return false;
        }
    }
    rule->kinds = (names_kinds ? wanted : BLOCK_REQUESTS) & ~unwanted;
    if (!(rule->flags & BLOCK_EXCEPTION))
        rule->kinds &= BLOCK_REQUESTS;
    return rule->kinds && !strchr(rule->domains, '/');
}

/* An exception is often for one path on a host that another rule blocks whole. */
static bool read_adblock(const struct block_reader *reader, char *line)
{
    bool is_exception = starts_with(line, "@@");
    struct block_rule rule = {"", "", "", BLOCK_REQUESTS, is_exception ? BLOCK_EXCEPTION : 0};
    char *pattern = line + (is_exception ? 2 : 0), *options = strrchr(pattern, '$');

    if (options)
        *options++ = '\0';
    if ((options && !read_options(options, &rule)) || strlen(pattern) > PATTERN_MAX)
        return false;
    const char *name = starts_with(pattern, "||") ? pattern + 2 : "";
    const char *rest = name + strcspn(name, "^/:*|");
    AUTO_FREE char *host = *rest == '*' ? NULL : spell_host(name, (size_t)(rest - name));
    bool is_whole = host && (*rest ? is_one_of(rest, " ^ ^| ^* / /* ") : strchr(host, '.') != NULL);
    bool is_regex = *pattern == '/' && ends_with(pattern, "/");
    if (!is_whole && (!is_exception || is_regex || (!*pattern && !options)))
        return false;
    rule.host = host && (is_whole || *rest) ? host : "";
    rule.pattern = is_whole ? "" : pattern;
    reader->take(reader->context, &rule);
    return true;
}

/* In Adblock's syntax, ##.advert hides an element. */
static bool is_comment(const struct block_reader *reader, const char *line)
{
    const char *after = line + strspn(line, "#@?$");

    return *line == '#' &&
           !(reader->is_adblock && after > line + 1 && *after && !strchr(BLANKS, *after));
}

enum block_line block_read_line(struct block_reader *reader, char *line)
{
    to_lower_case(line);
    if (*line == '!' || starts_with(line, "[adblock")) {
        reader->is_adblock = true;
        return BLOCK_LINE_BLANK;
    }
    if (!*line || is_comment(reader, line))
        return BLOCK_LINE_BLANK;
    char *rest = line, *word = strsep(&rest, BLANKS);
    rest = rest ? rest + strspn(rest, BLANKS) : NULL;
    if (rest && *rest && *rest != '#')
        return is_address(word) ? read_hosts(reader, word, rest) : BLOCK_LINE_UNUSED;
    bool used = starts_with(word, "||") || starts_with(word, "@@") ? read_adblock(reader, word)
                                                                   : read_domain(reader, word);
    return used ? BLOCK_LINE_USED : BLOCK_LINE_UNUSED;
}
