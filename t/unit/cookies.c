#include "secret/cookies.h"
#include "secret/needles.h"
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

/* A state with one record, in a store whose keys may be their values' "id". */
static cJSON *state_with(const char *record)
{
    AUTO_FREE char *text = xformat("{'cookies':[],'origins':[{'origin':'http://"
                                   "a.example','indexedDB':[{'name':'d','version':1,"
                                   "'stores':[{'name':'s','keyPath':'id','records':[%s]}]}]}]}",
                                   record);

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return parse(text);
}

static void hides(const char *record, const char *wanted, const char *what)
{
    AUTO_JSON cJSON *state = state_with(record);
    AUTO_NEEDLES struct needles needles = needles_choose(&(struct secrets){0}, state, "");

    is(needles.count == 1 ? needles.each->text : needles.count ? "several" : "none", wanted, what);
}

static bool any_record_gives_only_its_token(void)
{
    static const char *const pieces[] = {"'o',",
                                         "'a',",
                                         "'m',",
                                         "'token',",
                                         "'t0ken-s3cret',",
                                         "1,",
                                         "[],",
                                         "['o','token'],",
                                         "{'o':[{'k':1},7]},",
                                         "{'a':{'v':null}},",
                                         "['m','token','t0ken-s3cret'],"};
    AUTO_BUF struct buf parts = {0};

    add_noise(&parts, pieces, 8);
    AUTO_FREE char *record = xformat("{'valueEncoded':[%snull]}", buf_text(&parts));
    AUTO_JSON cJSON *state = state_with(record);
    AUTO_NEEDLES struct needles needles = needles_choose(&(struct secrets){0}, state, "");
    for (size_t i = 0; i < needles.count; i++)
        if (strcmp(needles.each[i].text, "t0ken-s3cret") != 0)
            return false;
    return state;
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
    hides("{'key':'token','value':'t0ken-s3cret'}", "t0ken-s3cret",
          "a record's key names its token");
    hides("{'value':{'id':'session','data':'t0ken-s3cret'}}", "t0ken-s3cret",
          "and so does one within its value");
    hides("{'valueEncoded':['o','user',['o','token','t0ken-s3cret']]}", "t0ken-s3cret",
          "a token in an encoded value");
    hides("{'valueEncoded':{'o':[{'k':'token','v':'t0ken-s3cret'}],'id':1}}", "t0ken-s3cret",
          "and in the earlier encoding");
    hides("{'value':{'id':'a1b2c3d4e5f6g7','title':'Quarter4Report2026'}}", "none",
          "other data is no token");
    for_all(5000, any_record_gives_only_its_token, "any encoded record is searched for tokens");
    return tap_done();
}
