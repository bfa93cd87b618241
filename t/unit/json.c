#include "base/json.h"
#include "base/text.h"
#include "tap.h"

static char *reprint(const char *text, size_t length)
{
    AUTO_JSON cJSON *json = json_parse(text, length);
    return json ? json_print(json) : NULL;
}

static void becomes(const char *text, const char *wanted, const char *what)
{
    AUTO_FREE char *got = reprint(text, strlen(text));
    is(got, wanted, what);
}

static bool any_noise_prints_stably(void)
{
    static const char *const pieces[] = {
        "\"", "\"",   "\\",       "\\u", "d800", "dc00", "0000", "[",
        "]",  "{",    "}",        ":",   ",",    "-",    "1",    "1234567890123456789",
        "e",  "\xff", "\xc0\x80", "é",   "null", ""};
    AUTO_BUF struct buf text = {0};
    const char *quote = pick(2) ? "\"" : "";

    buf_add_text(&text, quote);
    add_noise(&text, pieces, 8);
    buf_add_text(&text, quote);
    AUTO_FREE char *once = reprint(text.data, text.length);
    AUTO_FREE char *twice = once ? reprint(once, strlen(once)) : NULL;
    return !once || (utf8_valid(once, strlen(once)) && twice && !strcmp(once, twice)) ||
           is(twice, once, "printed again");
}

static bool any_text_stays_text(void)
{
    static const char *const pieces[] = {"'", "\"", "\\", "%s", "}", "\n", "\x01", "😀", "a"};
    AUTO_BUF struct buf text = {0};

    add_noise(&text, pieces, 10);
    AUTO_JSON cJSON *json = json_make("{'a':{'b':%s},'c':%d}", buf_text(&text), 7);
    return json_is(json, "a.b", buf_text(&text)) && json_int(json, "c", 0) == 7;
}

int main(void)
{
    char nested[2 * JSON_DEPTH_MAX + 2];

    AUTO_JSON cJSON *list = json_make("[1,3,4]"), *wanted = json_make("[1,2,3,4,5]");
    json_insert(list, 1, cJSON_CreateNumber(2));
    json_insert(list, 9, cJSON_CreateNumber(5));
    ok(cJSON_Compare(list, wanted, true), "a value is inserted in the middle, or past the end");
    becomes("\"a\\u0000b\"", "\"a\\u0000b\"", "a NUL survives");
    becomes("\"\\ud800 \\udc00 \\ud83d\\ude00\"", "\"\ufffd \ufffd 😀\"",
            "lone surrogates are replaced");
    becomes("\"\xff\xed\xa0\x80\"", "\"\ufffd\ufffd\ufffd\ufffd\"", "so is broken UTF-8");
    becomes("[-12345678901234567890,1.5]", "[-12345678901234567890,1.5]",
            "a long integer is exact");
    becomes("[\"\xff[1]\"]", "[\"\ufffd[1]\"]", "a string cannot pass for one, and be printed raw");
    becomes("{\"a\":1} x", NULL, "trailing text is refused");
    becomes("{1234567890123456789:1}", NULL, "a long integer is not a key");
    is(error_message(), "malformed JSON", "a text of one line needs no line number");
    becomes("[{\"a\":1},\n {\"b\":2}\n {\"c\":3}]\n", NULL, "a missing comma is refused");
    is(error_message(), "malformed JSON on its line 3", "at the line where it is missed");
    becomes("[1,\n\"a,\n2]\n", NULL, "so is a string with no end");
    is(error_message(), "malformed JSON on its line 2", "at the line where it starts");
    becomes("", NULL, "an empty text is refused");

    memset(nested, '[', sizeof nested / 2);
    memset(nested + sizeof nested / 2, ']', sizeof nested / 2);
    AUTO_JSON cJSON *deepest = json_parse(nested + 1, sizeof nested - 2);
    ok(deepest && !json_parse(nested, sizeof nested), "nesting is bounded at the stated depth");

    AUTO_JSON cJSON *odd = json_make("{'n':1e300,'s':1,'a':[1]}");
    ok(json_int(odd, "n", 5) == 5 && !json_string(odd, "s", NULL) && !json_get(odd, "a.b") &&
           !json_get(NULL, "a"),
       "getters take anything");
    for_all(20000, any_noise_prints_stably,
            "what parses prints as valid UTF-8 that reads back the same");
    for_all(2000, any_text_stays_text, "json_make() quotes its arguments");
    return tap_done();
}
