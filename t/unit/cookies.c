#include "secret/cookies.h"
#include "tap.h"

static cJSON *parse(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    AUTO_STRINGS struct strings lines = {0};
    AUTO_JSON cJSON *state = cJSON_CreateObject();

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        strings_add(&lines, xstrdup(line));
    return cookies_parse(&lines, state) < 0 ? NULL : TAKE(state);
}

static void gives(const char *text, const char *cookie, const char *what)
{
    AUTO_JSON cJSON *state = parse(text);
    AUTO_JSON cJSON *wanted = json_make(cookie);
    const cJSON *jar = json_get(state, "cookies");
    AUTO_JSON cJSON *params = cJSON_GetArraySize(jar) == 1 ? cookie_for_browser(jar->child) : NULL;

    ok(cJSON_Compare(params, wanted, true), what);
}

static void refuses(const char *text, const char *message, const char *what)
{
    AUTO_JSON cJSON *state = parse(text);
    ok(!state && strstr(error_message(), message), what);
}

static bool any_file_is_read_or_refused_unquoted(void)
{
    static const char *const pieces[] = {"\t",
                                         "\t",
                                         " ",
                                         "\n",
                                         "TRUE\t",
                                         "/\t",
                                         "0\t",
                                         "s3cret",
                                         "#HttpOnly_",
                                         "[",
                                         "]",
                                         "a.example\tFALSE\t/\tFALSE\t",
                                         "{\"cookies\":[",
                                         "{\"name\":\"s3cret\"",
                                         ",\"value\":1",
                                         "}",
                                         "],\"origins\":["};
    AUTO_BUF struct buf text = {0};
    const cJSON *cookie;

    add_noise(&text, pieces, 8);
    AUTO_JSON cJSON *state = parse(buf_text(&text));
    cJSON_ArrayForEach (cookie, json_get(state, "cookies"))
        if (!json_string(cookie, "domain", NULL) || !json_string(cookie, "value", NULL))
            return false;
    return state || (error_code() == ERROR_USAGE && !strstr(error_message(), "s3cret"));
}

#define PLAIN "'name':'k','url':'http://a.example/','path':'/','secure':false,'httpOnly':false"

int main(void)
{
    gives("# Netscape\n\na.example\tFALSE\t/\tFALSE\t0\tk\tv w", "{" PLAIN ",'value':'v w'}",
          "a host's cookie");
    gives("a.example  FALSE /   false 0 k v w", "{" PLAIN ",'value':'v w'}",
          "with spaces for tabs");
    gives("a.example\tFALSE\t/\tFALSE\t\tk\t", "{" PLAIN ",'value':''}",
          "with no value and no expiry");
    gives("#HttpOnly_a.example\tTRUE\t/p\tTRUE\t17\tk\tv",
          "{'name':'k','value':'v','url':'https://a.example/','path':'/p','secure':true,"
          "'httpOnly':true,'domain':'.a.example','expires':17}",
          "a domain's, hidden from scripts");
    gives("{\"cookies\":[\n{\"name\":\"k\",\"value\":\"v\",\"domain\":\"a.example\",\"expires\":-1,"
          "\"sameSite\":\"Lax\"}]}",
          "{" PLAIN ",'value':'v','sameSite':'Lax'}", "a storage state");
    gives("[{\"name\":\"k\",\"value\":\"v\",\"domain\":\".a.example\",\"expirationDate\":9.5}]",
          "{" PLAIN ",'value':'v','domain':'.a.example','expires':9.5}", "an extension's export");
    refuses("\nk=v; l=w", "line 2: not a cookies.txt line", "a Cookie header is not a cookie file");
    refuses("a.example\tFALSE\t/\tFALSE\t2030-01-01\tk\tv", "expiry", "a date is not an expiry");
    refuses("a.example\tFALSE\t/\tFALSE\t0\tk\tv\tw", "line 1", "an eighth field");
    refuses("[{\"name\":\"k\",\"value\":\"v\"}]", "cookie 1: a cookie needs a domain",
            "a cookie for anywhere");
    refuses("{\"cookies\":[", "malformed JSON", "a cut storage state");
    refuses("[{\"name\":\"k\",\"value\":\"v\",\"expires\":\"17\"}]", "expires",
            "an expiry in quotes");
    refuses("[{\"name\":\"k\",\"value\":\"v\",\"sameSite\":\"Strikt\"}]", "sameSite",
            "a mistyped sameSite");
    for_all(20000, any_file_is_read_or_refused_unquoted,
            "any file is read, or refused without a quote");
    return tap_done();
}
