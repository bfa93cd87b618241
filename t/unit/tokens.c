/* The file of --tokens. */
#include "tap.h"

#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"
#include "golden/golden.h"
#include "lease/tokens.h"

#define TOKEN "0123456789abcdef"

static int load(const struct buf *text, struct grants *grants)
{
    AUTO_CLOSE int file = file_in_memory("tokens", 0, false);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", file);

    write_all(file, text->data, text->length, NO_DEADLINE);
    return tokens_load(path, grants);
}

static void add_grant(struct buf *into, const struct grant *grant)
{
    buf_printf(into, "%s %s %d %d", grant->name, grant->token, grant->most_leases,
               grant->most_forks);
    STRINGS_EACH (golden, grant->goldens)
        buf_printf(into, " %s", golden);
    buf_add_text(into, ";");
}

static char *reading_of(const struct buf *text)
{
    AUTO_GRANTS struct grants grants = {0};
    struct buf reading = {0};

    if (load(text, &grants) < 0)
        return xstrdup(strstr(error_message(), "line") ?: error_message());
    for (size_t i = 0; i < grants.count; i++)
        add_grant(&reading, &grants.item[i]);
    return buf_take(&reading);
}

static void reads_as(const char *text, const char *start, const char *what)
{
    AUTO_FREE char *reading = reading_of(&(struct buf){(char *)text, strlen(text)});
    AUTO_FREE char *begun = xstrndup(reading, *start ? strlen(start) : 1);

    is(begun, start, what);
}

static const char *any_blank(void)
{
    static const char *const blanks[] = {" ", "\t", "   ", "\xc2\xa0", " \xe3\x80\x80"};
    return blanks[pick(COUNT(blanks))];
}

static void write_line(struct buf *text, const struct grant *grant)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", " # a b c d e f\n", "\t\n\n#\n"};

    buf_printf(text, "%s%s%s%s", pick(2) ? any_blank() : "", grant->name, any_blank(),
               grant->token);
    for (size_t i = 0, first = pick(3); i < 3; i++) {
        size_t which = (first + i) % 3;
        if (which == 0 && grant->most_leases != NO_LIMIT)
            buf_printf(text, "%sleases=%d", any_blank(), grant->most_leases);
        if (which == 1 && grant->most_forks != NO_LIMIT)
            buf_printf(text, "%sforks=%d", any_blank(), grant->most_forks);
        for (size_t j = 0; which == 2 && j < grant->goldens.count; j++)
            buf_printf(text, "%s%s%s", j ? "" : any_blank(),
                       j ? "," : "goldens=", grant->goldens.item[j]);
    }
    buf_add_text(text, ends[pick(COUNT(ends))]);
}

static bool layout_changes_nothing(void)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf wanted = {0};

    buf_add_text(&text, pick(2) ? "\xef\xbb\xbf" : "");
    for (size_t lines = 1 + pick(5); lines; lines--) {
        struct grant grant = {
            xformat("team-%u.%zu", pick(999), lines), xformat(TOKEN "+/%u~%zu==", pick(999), lines),
            pick(2) ? NO_LIMIT : 1 + (int)pick(999999), pick(2) ? NO_LIMIT : (int)pick(3)};
        for (size_t goldens = pick(4); goldens; goldens--)
            strings_add(&grant.goldens, xformat("g%u%s", pick(99), pick(2) ? "@team" : ""));
        write_line(&text, &grant);
        add_grant(&wanted, &grant);
        grant_free(&grant);
    }
    AUTO_FREE char *reading = reading_of(&text);
    return !strcmp(reading, wanted.data);
}

static int noise_accepted;

static bool noise_is_sound_or_refused(void)
{
    static const char *const pieces[] = {("a " TOKEN), ("\nb x" TOKEN),
                                         (" " TOKEN),  " leases=",
                                         " forks=",    " goldens=",
                                         "1",          "0",
                                         "-",          ",",
                                         "@",          "#",
                                         " ",          "\n",
                                         "\"",         "",
                                         "\xc2"};
    AUTO_BUF struct buf text = {0};
    AUTO_GRANTS struct grants grants = {0};

    buf_add_text(&text, pieces[0]);
    add_noise(&text, pieces, 7);
    if (load(&text, &grants) < 0)
        return error_code() == ERROR_USAGE && !strstr(error_message(), TOKEN);
    noise_accepted++;
    for (const struct grant *each = grants.item; each < grants.item + grants.count; each++)
        if (!golden_is_word(each->name) || strlen(each->token) < TOKEN_LENGTH_MIN ||
            strpbrk(each->token, " \",#") || !each->most_leases || each->most_forks < NO_LIMIT ||
            (each > grants.item && !strcmp(each->token, grants.item->token)))
            return false;
    return true;
}

int main(void)
{
    AUTO_BUF struct buf many = {0};

    reads_as("a " TOKEN " Leases=2 forks=0 goldens=x,y@b", "a " TOKEN " 2 0 x y@b;", "settings");
    reads_as("# nobody\n", "", "a file of comments has no names");
    reads_as("NAME TOKEN\n", "line 1: a token is 16", "a heading is no token");
    reads_as("a goldens=one,two,three", "line 1: a line needs", "nor is a setting");
    reads_as("a \"" TOKEN "\"", "line 1: a token is", "quotes are refused");
    reads_as("a " TOKEN " lease=1", "line 1: after the token", "so is a misspelt limit");
    reads_as("a " TOKEN " goldens=", "line 1: goldens= takes", "and an empty list");
    reads_as("a " TOKEN " leases=1 forks=1 goldens=x forks=2", "line 1: forks= is given twice",
             "and a second value");
    reads_as("a " TOKEN "\n\nb " TOKEN, "line 3: an earlier line has the same token",
             "a token is one name's");
    reads_as("a " TOKEN "\na x" TOKEN, "line 2: an earlier line has the same name",
             "a name has one line");
    for (int i = 0; i <= TOKENS_MAX; i++)
        buf_printf(&many, "n%d " TOKEN "%d\n", i, i);
    reads_as(many.data, "line 1001: a file may have at most", "there is a limit on names");
    for_all(2000, layout_changes_nothing, "blanks, line ends, comments and order change nothing");
    for_all(5000, noise_is_sound_or_refused, "noise gives sound lines, or an error with no token");
    ok(noise_accepted > 500 && noise_accepted < 4500, "and that noise does both");
    return tap_done();
}
