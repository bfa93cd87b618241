/* Shots from a scripted browser, which may lie: a guest controls every byte that it sends. */
#include "shot/shot.h"
#include "base/text.h"
#include "base/wait.h"
#include "image/image.h"
#include "shot/settings.h"
#include "tap.h"

#define EVENT(method, params) "{'sessionId':'S','method':'" method "','params':{" params "}}"

static const char *const loading[] = {
    EVENT("Network.requestWillBeSent",
          "'requestId':'L','frameId':'T','type':'Document','timestamp':1,'wallTime':9,'request':{'"
          "url':'http://a/?b','headers':{'A':'b'}}"),
    EVENT("Fetch.requestPaused", "'requestId':'F','frameId':'T','resourceType':'Document','request'"
                                 ":{'url':'http://a/','headers':{'A':'b'}}"),
    EVENT("Fetch.authRequired", "'requestId':'F','request':{'url':'http://a/'},'authChallenge':{}"),
    EVENT("Network.requestWillBeSent",
          "'requestId':'L','frameId':'T','type':'Document','timestamp':2,'redirectResponse':{'"
          "status':301},'request':{'url':'http://b/'}"),
    EVENT("Network.responseReceived", "'requestId':'L','timestamp':3,'response':{'status':200,'"
                                      "headers':{'A':'b'},'timing':{'requestTime':2}}"),
    EVENT("Page.frameNavigated", "'frame':{'id':'T','loaderId':'L','url':'http://b/'}"),
    EVENT("Network.loadingFinished", "'requestId':'L','timestamp':4,'encodedDataLength':1"),
    EVENT("Runtime.consoleAPICalled", "'type':'error','args':[{'value':1},{'description':'x'}]"),
    EVENT("Runtime.exceptionThrown", "'exceptionDetails':{'exception':{'value':'x'}}"),
    EVENT("Page.frameScheduledNavigation", "'frameId':'T','delay':5,'reason':'metaTagRefresh'"),
    EVENT("Page.domContentEventFired", "'timestamp':4"),
    EVENT("Page.loadEventFired", "'timestamp':5"),
};

static const char *const strays[] = {
    EVENT("Network.loadingFailed", "'requestId':'L','errorText':'net::ERR_ABORTED'"),
    EVENT("Network.loadingFailed", "'requestId':'L','errorText':'net::ERR_INTERNET_DISCONNECTED'"),
    EVENT("Page.frameNavigated", "'frame':{'id':'T','loaderId':'M','unreachableUrl':'x'}"),
    EVENT("Page.navigatedWithinDocument", "'frameId':'T','url':'http://b/#c'"),
    EVENT("Target.attachedToTarget", "'sessionId':'C'"),
    EVENT("Page.downloadWillBegin", "'guid':'a','url':'http://b/f','suggestedFilename':'f'"),
    EVENT("Browser.downloadProgress", "'guid':'a','receivedBytes':1,'state':'completed'"),
    EVENT("Network.webSocketCreated", "'requestId':'L2','url':'ws://b/'"),
    EVENT("Network.webSocketFrameSent", "'requestId':'L2','response':{'payloadData':'x'}"),
    EVENT("Network.webSocketFrameError", "'requestId':'L2','errorMessage':'x'"),
    EVENT("Network.responseReceived", "'requestId':'L','response':{'remoteIPAddress':'[::1]',"
                                      "'securityDetails':{'issuer':'x','validTo':1}}"),
    EVENT("Fetch.requestPaused", "'requestId':'G','request':{'url':'http://127.254.0.1/..'}"),
};

static struct buf inbox, delivered; /* on their way, and arrived */
static char *picture;
static uint32_t lie_rate; /* one value in this many; 0 for none */
static int round_trips;
static bool waiting;

static void corrupt(cJSON *json)
{
    static const char *const lies[] = {"null",       "''", "'T'", "-1", "1e300",
                                       "2147483647", "[]", "[1]", "{}", "true"};

    for (cJSON *member = json->child, *next; member; member = next) {
        next = member->next;
        AUTO_FREE char *key = member->string && !pick(lie_rate) ? xstrdup(member->string) : NULL;
        if (key)
            json_set(json, key, json_make(lies[pick(COUNT(lies))]));
        else
            corrupt(member);
    }
}

static void say(cJSON *message)
{
    if (lie_rate)
        corrupt(message);
    AUTO_FREE char *text = json_print(message);
    buf_add(&inbox, text, strlen(text) + 1);
    cJSON_Delete(message);
}

static void hear(void *context, const char *text, size_t length)
{
    AUTO_JSON cJSON *command = json_parse(text, length);

    (void)context;
    waiting = true;
    for (size_t i = 0; json_is(command, "method", "Page.navigate") && i < COUNT(loading); i++) {
        say(json_make(loading[i]));
        if (lie_rate && !pick(20))
            say(json_make(pick(2) ? strays[pick(COUNT(strays))] : loading[pick(COUNT(loading))]));
    }
    bool at_rest = strstr(json_string(command, "params.expression", ""), "getAnimations");
    AUTO_JSON cJSON *value = json_make(at_rest ? "false" : "'Title'");
    say(json_make("{'id':%j,'result':{'sessionId':'S','data':%s,'body':'x','result':{'value':%j},"
                  "'cssContentSize':{'width':8,'height':9000}}}",
                  json_get(command, "id"), picture, value));
}

static int exchange(void *context, double deadline)
{
    (void)context, (void)deadline;
    if (!inbox.length)
        return fail(ERROR_LOST, "the browser has no more to say");
    round_trips += waiting;
    waiting = false;
    buf_add(&delivered, inbox.data, inbox.length);
    buf_free(&inbox);
    return 0;
}

/* The request after its shot, which the caller owns, or NULL. */
static cJSON *take(const char *url, const char *options)
{
    AUTO_JSON cJSON *given = json_make(options);
    AUTO_SHOT_SETTINGS struct shot_settings settings = shot_settings_default();
    AUTO_JSON cJSON *request = json_make("{'url':%s}", url);
    AUTO_CDP struct cdp cdp;
    AUTO_SHOT struct shot shot = {
        &cdp, request, &settings, "T", .deadline = deadline_in(60), .clock = now_ms()};

    round_trips = 0;
    cdp_open(&cdp, (struct cdp_wire){hear, exchange, &delivered});
    int result =
        shot_settings_apply(&settings, given, SHOT_FROM_REQUEST) < 0 ? -1 : shot_take(&shot);
    buf_free(&inbox);
    buf_free(&delivered);
    return result < 0 ? NULL : TAKE(request);
}

static bool any_lie_gives_a_result_or_an_error(void)
{
    static const char *const options[] = {
        "{}", "{'full_page':true,'thumbnail':16}", "{'selector':'p'}",
        "{'downloads':true,'evidence':true}",
        "{'format':'har,html,mhtml','header':'K: v','auth':'a:b','block':'x','eval':'1'}"};

    error_set(ERROR_NONE, "none");
    AUTO_JSON cJSON *request =
        take(pick(4) ? "http://a/" : "file:///page.html", options[pick(COUNT(options))]);
    return request
               ? json_string(request, "shot.url", NULL) && json_string(request, "shot.title", NULL)
               : error_code() != ERROR_NONE;
}

static const unsigned char *black_row(void *context)
{
    static const unsigned char row[8 * 3];
    return (void)context, row;
}

int main(void)
{
    AUTO_BUF struct buf jpeg = {0};

    jpeg_codec.encode(8, 8, 80, black_row, NULL, &jpeg);
    picture = base64_encode(jpeg.data, jpeg.length);
    AUTO_JSON cJSON *request = take("http://a/", "{}");
    json_remove(json_get(request, "shot"), "time");
    AUTO_FREE char *result = json_print(json_get(request, "shot"));
    is(result,
       "{\"url\":\"http://b/\",\"status\":200,\"title\":\"Title\",\"files\":{},\"eval\":null,"
       "\"redirects\":[{\"url\":\"http://a/?b\",\"status\":301}],"
       "\"navigation\":{\"response_ms\":2000,\"dom_ms\":3000,\"load_ms\":4000},"
       "\"console_errors\":[\"1 x\",\"x\"],\"failed_requests\":[],\"downloads\":[],"
       "\"server\":null}",
       "a truthful browser's result");
    ok(round_trips == 5,
       "by default, the round trips are: attach, set up, navigate, rest, capture");
    cJSON_Delete(take("http://a/", "{'as_is':true}"));
    ok(round_trips == 4, "and --as-is spares the one that asks whether the page is at rest");

    lie_rate = 80;
    for_all(400, any_lie_gives_a_result_or_an_error,
            "a lying browser gives a whole result or an error");
    lie_rate = 0;
    picture[strlen(picture) - 8] = '\0';
    ok(!take("http://a/", "{}") && error_code() == ERROR_PROTOCOL, "a cut JPEG is refused");
    free(picture);
    return tap_done();
}
