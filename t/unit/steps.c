/* Reading steps, and taking their secrets out of results. */
#include "base/text.h"
#include "secret/scrub.h"
#include "shot/step_list.h"
#include "tab/url_pattern.h"
#include "tap.h"

static char *as_json(const char *text)
{
    AUTO_JSON cJSON *string = cJSON_CreateString(text);
    return json_print(string);
}

static char *as_html(const char *text)
{
    struct buf out = {0};

    for (; *text; text++)
        buf_printf(&out, strchr("&<\"", *text) ? "&#%d;" : "%c", *text);
    return buf_take(&out);
}

static void scrub_password(const char *password, struct buf *text, enum scrub_syntax syntax)
{
    AUTO_NEEDLES struct needles needles = {0};

    needles_add_password(&needles, password);
    AUTO_SCRUBBER struct scrubber *scrubber = scrubber_open(&needles);
    scrub_bytes(scrubber, text, syntax);
}

static bool any_two_encodings_are_scrubbed(void)
{
    static const char *const pieces[] = {"a", " ", "+", "%41", "\"", "\\", "&amp;", "é", "😀", "/"};
    static char *(*const encoders[])(const char *) = {xstrdup, percent_encode, as_json, as_html};
    AUTO_BUF struct buf middle = {0}, text = {0};

    add_noise(&middle, pieces, 8);
    AUTO_FREE char *secret = xformat("Zq7%sXv9", buf_text(&middle));
    AUTO_FREE char *once = encoders[pick(COUNT(encoders))](secret);
    AUTO_FREE char *twice = encoders[pick(COUNT(encoders))](once);
    buf_printf(&text, "before %s after", twice);
    scrub_password(secret, &text, SCRUB_TEXT);
    return starts_with(text.data, "before ") && ends_with(text.data, " after") &&
           strstr(text.data, SCRUB_MARK) && !strpbrk(text.data, "ZX");
}

static void scrubs(const char *given, const char *wanted, const char *what)
{
    AUTO_BUF struct buf text = {0};

    buf_add_text(&text, given);
    scrub_password("hé 😀 ho", &text, SCRUB_MESSAGE);
    is(text.data, wanted, what);
}

static bool any_steps_are_whole_or_refused(void)
{
    static const char *const keys[] = {"goto", "fill",  "press",  "select",
                                       "wait", "value", "secret", "x"};
    static const char *const values[] = {"'a'", "''", "'Shift+'", "'Control+Enter'", "1", "[]"};
    AUTO_JSON cJSON *array = json_make("[{}]");
    struct step_list list = {0};

    for (size_t left = pick(4); left--;)
        json_set(array->child, keys[pick(COUNT(keys))], json_make(values[pick(COUNT(values))]));
    bool refused = step_list_read(&list, array) < 0;
    const struct step *step = list.each;
    bool whole = refused ? error_code() == ERROR_USAGE
                         : (step->target || step->verb == STEP_PRESS) &&
                               (step->value || step->secret || step->verb == STEP_GOTO ||
                                step->verb == STEP_WAIT);
    step_list_free(&list);
    return whole;
}

int main(void)
{
    scrubs("p=h%E9+%26%23128512%3B+ho&q", "p=[secret]&q", "a form in Latin-1");
    scrubs("\"h\\u00e9 \\ud83d\\ude00 ho\"", "\"[secret]\"", "JSON in ASCII");
    scrubs("/?p=h%C3%A9+%F0%9: no", "/?p=[secret]%9: no", "a URL that a message has cut");
    scrubs("hé ho \\u12 &#; %", "hé ho \\u12 &#; %", "other text is left alone");
    for_all(5000, any_two_encodings_are_scrubbed, "a secret is found under any two encodings");
    for_all(5000, any_steps_are_whole_or_refused, "a step has what it needs, or is refused");
    ok(pattern_fits("a.test/*", "https://a.test/b?c") &&
           pattern_fits("/b?c=*", "https://a.test/b?c=1#d") &&
           !pattern_fits("*/b", "https://a.test/login?next=/b") &&
           !pattern_fits("/b", "https://a.test/a/b"),
       "--expect-url matches a whole URL or a whole path");
    return tap_done();
}
