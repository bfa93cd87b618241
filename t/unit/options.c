#include "base/options.h"
#include "shot/settings.h"
#include "tap.h"

/* The values and operands that a command line gives, or NULL. */
static cJSON *parse(const char *line)
{
    AUTO_FREE char *words = xformat("program %s", line);
    AUTO_STRINGS struct strings argv = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_JSON cJSON *values = cJSON_CreateObject();

    for (char *rest = words, *word; (word = strsep(&rest, " "));)
        strings_add(&argv, xstrdup(word));
    if (options_parse((const struct option_spec *[]){settings_options, NULL}, argv.item, values,
                      &operands) < 0)
        return NULL;
    for (size_t i = 0; i < operands.count; i++)
        json_append(values, "operands", cJSON_CreateString(operands.item[i]));
    return TAKE(values);
}

static void same(cJSON *given, const char *wanted, const char *what)
{
    AUTO_JSON cJSON *got = given;
    AUTO_JSON cJSON *expected = json_make(wanted ? wanted : "null");
    AUTO_FREE char *got_text = json_print(got);
    AUTO_FREE char *expected_text = json_print(expected);

    is(got_text, expected_text, what);
}

static void gives(const char *line, const char *wanted)
{
    same(parse(line), wanted, line);
}

static void overlays(const char *line, const char *own, const char *wanted, const char *what)
{
    AUTO_JSON cJSON *given = parse(line);
    AUTO_JSON cJSON *base = settings_make(NULL, given);
    AUTO_JSON cJSON *request = json_make(own);

    same(settings_make(base, request), wanted, what);
}

static bool any_line_is_settings_or_misuse(void)
{
    static const char *const pieces[] = {" --viewport ",
                                         " --clip ",
                                         " --scale=",
                                         " --timeout ",
                                         " -H",
                                         " -f",
                                         " --cookie ",
                                         " --block-type ",
                                         " --secret-origin ",
                                         " --dark",
                                         " --",
                                         "1",
                                         "99999",
                                         "x",
                                         ",",
                                         ":",
                                         "=",
                                         "-",
                                         ".",
                                         "ms",
                                         "png",
                                         "http://"};
    AUTO_BUF struct buf line = {0};

    add_noise(&line, pieces, 7);
    error_set(ERROR_NONE, "none");
    AUTO_JSON cJSON *given = parse(buf_text(&line));
    AUTO_JSON cJSON *settings = given ? settings_make(NULL, given) : NULL;
    return settings ? settings_screen(settings).width > 0 : error_code() == ERROR_USAGE;
}

int main(void)
{
    gives("a --full-page -k -- --dark",
          "{'full_page':true,'insecure':true,'operands':['a','--dark']}");
    gives("-fpng --format=pdf -f html", "{'format':['png','pdf','html']}");
    gives("--timeout 500ms --delay=2m", "{'timeout':0.5,'delay':120}");
    gives("--timeout 0", NULL);
    gives("--timeout nan", NULL);
    gives("--quality 80.5", NULL);
    gives("--wait load|dom", NULL);
    gives("--dark=1", NULL);
    gives("--eval", NULL);
    gives("--full", NULL);
    overlays("-f png --block a --dark", "{'format':'pdf','block':['b'],'dark':false}",
             "{'format':['pdf'],'block':['a','b'],'dark':false}",
             "a request adds to lists, and replaces the rest");
    overlays("--full-page", "{'selector':'p'}", "{'selector':'p'}", "its region wins");
    overlays("-HCookie:a=1;b=2", "{}", "{'cookie':['a=1','b=2']}", "a Cookie header is cookies");
    overlays("--dark", "{'scale':'big'}", NULL, "its values are checked");
    overlays("--dark", "{'jar':[1],'storage':2}", "{'dark':true}", "it cannot set inner keys");
    for_all(10000, any_line_is_settings_or_misuse,
            "any command line gives settings or a usage error");
    return tap_done();
}
