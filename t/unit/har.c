#include "replay/har.h"
#include "base/text.h"
#include "net/policy.h"
#include "replay/archive.h"
#include "replay/compare.h"
#include "tap.h"

#define AUTO_ARCHIVE __attribute__((cleanup(archive_free)))
#define URL "https://a.test/"

static const char *const pieces[] = {"{",        "}",    "[",       "]",           "\"",
                                     "\\",       ",",    ":",       "a",           "\n",
                                     "\xc3\xa9", "\r\n", "\"log\"", "\"entries\"", ""};

static int gather(const cJSON *entry, void *list)
{
    cJSON_AddItemToArray(list, json_copy(entry));
    return 0;
}

static cJSON *noise(void)
{
    AUTO_BUF struct buf text = {0};

    add_noise(&text, pieces, 8);
    return cJSON_CreateString(buf_text(&text));
}

static cJSON *noisy_har(void)
{
    cJSON *har = json_make("{'log':{'pages':[{'entries':[{}]}],'entries':[],'z':[{}]}}");

    for (size_t left = pick(4); left; left--) {
        AUTO_JSON cJSON *name = noise();
        AUTO_JSON cJSON *value = noise();
        json_append(json_get(har, "log"), "entries",
                    json_make("{'request':{'url':%s},'response':{'status':200,'redirectURL':%j,"
                              "'headers':[{'name':%j,'value':%j}],'content':{'text':%j}}}",
                              URL, value, name, value, name));
    }
    return har;
}

static bool splitting_finds_just_the_entries(void)
{
    AUTO_JSON cJSON *har = noisy_har();
    AUTO_JSON cJSON *seen = cJSON_CreateArray();
    AUTO_FREE char *text = pick(2) ? json_print(har) : cJSON_Print(har);
    AUTO_JSON cJSON *rest = har_parse(text, strlen(text), gather, seen);
    AUTO_JSON cJSON *cut = har_parse(text, pick(strlen(text)), NULL, NULL);

    return rest && !cut && cJSON_Compare(seen, json_get(har, "log.entries"), true);
}

static bool damage_is_an_input_error_or_safe(void)
{
    AUTO_JSON cJSON *har = noisy_har();
    AUTO_FREE char *text = json_print(har);
    AUTO_ARCHIVE struct archive archive = {0};
    size_t length = strlen(text);
    const cJSON *pair;

    for (size_t left = pick(3); left; left--)
        text[pick(length)] = *pieces[pick(COUNT(pieces))];
    AUTO_JSON cJSON *rest = har_parse(text, length, archive_add, &archive);
    const struct answer *answer = archive_find(&archive, "GET", URL, &(struct buf){0});
    const cJSON *headers = answer ? answer->headers : NULL;
    cJSON_ArrayForEach (pair, headers)
        if (strpbrk(pair->child->valuestring, ": \r\n") ||
            strpbrk(pair->child->next->valuestring, "\r\n"))
            return false;
    return rest || error_code() == ERROR_INPUT;
}

static void test_many_entries(void)
{
    AUTO_BUF struct buf text = {0};

    buf_add_text(&text, "{\"log\":{\"entries\":[");
    for (int i = 0; i <= JSON_VALUES_MAX / 10; i++)
        buf_add_text(&text, "{\"a\":[0,0,0,0,0,0,0,0,0]},");
    buf_add_text(&text, "{}]}}");
    AUTO_JSON cJSON *rest = har_parse(text.data, text.length, NULL, NULL);
    ok(rest, "a file may have more values than one JSON document");
}

/* `responses` are all to one request. `wanted` is STATUS BODY HEADERS, or NULL for a miss. */
static void replays(const char *responses, const char *wanted, const char *what)
{
    AUTO_JSON cJSON *list = json_make(responses);
    AUTO_ARCHIVE struct archive archive = {0};
    const cJSON *response;

    cJSON_ArrayForEach (response, list) {
        AUTO_JSON cJSON *entry =
            json_make("{'request':{'url':'HTTPS://u@A.test:443#x'},'response':%j}", response);
        archive_add(entry, &archive);
    }
    const struct answer *answer = archive_find(&archive, "GET", URL, &(struct buf){0});
    AUTO_FREE char *headers = answer ? json_print(answer->headers) : NULL;
    AUTO_FREE char *got =
        answer ? xformat("%d %s %s", answer->status, buf_text(&answer->body), headers) : NULL;
    is(got, wanted, what);
}

static void test_answers(void)
{
    replays("[{'status':0},{'status':304},{'status':200,'content':{'size':9}}]", NULL,
            "failures, bare 304s and lost bodies are misses");
    replays("[{'status':304,'content':{'text':'a'}}]", "200 a []", "a 304 with its body is a 200");
    replays("[{'status':500},{'status':302,'redirectURL':'/b'}]", "302  [[\"Location\",\"/b\"]]",
            "a redirect beats an error");
    replays("[{'status':302},{'status':200,'content':{'text':'a'}},"
            "{'status':200,'content':{'text':'b'}}]",
            "200 a []", "the first page beats a redirect, and a later page");
    replays("[{'status':200,'content':{'text':'YW\\r\\nI=','encoding':'base64'},'headers':["
            "{'name':':status','value':'200'},{'name':'Content-Encoding','value':'gzip'},"
            "{'name':'content-length','value':'7'},{'name':'x','value':'1\\n2'}]}]",
            "200 ab [[\"x\",\"1\"],[\"x\",\"2\"]]", "stale headers go, and joined ones are split");
    replays("[{'status':200,'content':{'text':'\\u00f1','mimeType':'text/html;charset=latin1'}}]",
            "200 \xc3\xb1 [[\"Content-Type\",\"text/html; charset=utf-8\"]]",
            "decoded text is labelled as what it now is");
}

static double similarity(const char *one, const char *other)
{
    return dom_similarity(&(struct buf){(char *)one, strlen(one)},
                          &(struct buf){(char *)other, strlen(other)});
}

static void test_comparison(void)
{
    ok(similarity("<p>a b</p>", "<p>\n a  b</p>") == 1, "white space is not a difference");
    ok(similarity("<p>a b</p>", "<p>a c</p>") == 0.5, "one token of four spoils two pairs");
    ok(similarity("a b", "b a") == 0 && similarity("a", "") == 0, "order and absence count");
    ok(is_faithful(0.90, 0.0999) && !is_faithful(0.8999, 0) && !is_faithful(1, 0.10),
       "the limits are at least 0.90 and under 10%");
}

static void test_rules(void)
{
    AUTO_JSON cJSON *given = json_make("{'allow':['1.2.3.4'],'dns':['1.2.3.4'],'closed':true,"
                                       "'replay':{'http':1,'https':2,'dns':3,'tls':[8443]}}");
    struct pool_settings settings;

    pool_settings_read(&settings, given);
    AUTO_FREE char *rules = policy_rules(&settings, &(struct host_view){0});
    pool_settings_free(&settings);
    ok(!strstr(rules, "1.2.3.4") && strstr(rules, "dport 8443 dnat ip to 127.0.0.1:2\n"),
       "a replayed slot leads to the server, and not to what was allowed");
}

int main(void)
{
    for_all(1000, splitting_finds_just_the_entries, "entries are found, and a cut is noticed");
    for_all(1000, damage_is_an_input_error_or_safe, "no file can split a header");
    test_many_entries();
    test_answers();
    test_comparison();
    test_rules();
    return tap_done();
}
