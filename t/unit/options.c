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
    if (options_parse((const struct option_spec *[]){shot_options, NULL}, argv.item, values,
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

/* A command line's settings, with a request's own options over them. */
static int overlay(struct shot_settings *settings, const char *line, const char *own)
{
    AUTO_JSON cJSON *given = parse(line);
    AUTO_JSON cJSON *request = json_make(own);

    shot_settings_free(settings);
    *settings = shot_settings_default();
    return !given || shot_settings_apply(settings, given, SHOT_FROM_COMMAND_LINE) < 0
               ? -1
               : shot_settings_apply(settings, request, SHOT_FROM_REQUEST);
}

static bool lists(const struct strings *list, char *first, char *second)
{
    return strings_equal(list, &(struct strings){(char *[]){first, second, NULL}, 2});
}

static void test_overlays(void)
{
    AUTO_SHOT_SETTINGS struct shot_settings got = {0};

    ok(overlay(&got, "-f png --block a --dark", "{'format':'pdf','block':['b'],'dark':false}") ==
               0 &&
           got.capture.formats == 1 << FORMAT_PDF && lists(&got.tab.blocked, "a", "b") &&
           !got.tab.dark,
       "a request adds to lists, and replaces the rest");
    ok(overlay(&got, "--full-page", "{'selector':'p'}") == 0 && !got.capture.full_page &&
           !strcmp(got.capture.selector, "p"),
       "its region wins");
    ok(overlay(&got, "-HCookie:a=1;b=2", "{}") == 0 && got.tab.secrets.count == 2 &&
           !strcmp(secrets_find(&got.tab.secrets, SECRET_COOKIE, "a")->value, "1") &&
           !strcmp(secrets_find(&got.tab.secrets, SECRET_COOKIE, "b")->value, "2"),
       "a Cookie header is cookies");
    ok(overlay(&got, "--dark", "{'scale':'big'}") < 0, "its values are checked");
    ok(overlay(&got, "--dark", "{'jar':[1],'storage':2}") == 0 && got.tab.dark &&
           !got.tab.secrets.saved,
       "it cannot set inner keys");
    ok(overlay(&got, "--wait idle --paper letter --mobile", "{'wait':'dom'}") == 0 &&
           got.wait == WAIT_DOM && got.capture.print.paper.width == 8.5 &&
           got.tab.screen.width == 390 && got.tab.screen.scale == 2,
       "a choice becomes its enum");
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
    AUTO_SHOT_SETTINGS struct shot_settings settings = {0};
    return overlay(&settings, buf_text(&line), "{}") == 0 ? settings.tab.screen.width > 0
                                                          : error_code() == ERROR_USAGE;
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
    test_overlays();
    for_all(10000, any_line_is_settings_or_misuse,
            "any command line gives settings or a usage error");
    return tap_done();
}
