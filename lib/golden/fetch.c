#include "golden/fetch.h"

#include <curl/curl.h>
#include <pthread.h>

enum { CONNECT_SECONDS = 10, STALL_SECONDS = 5, STALL_BYTES = 1024, RANGE_SECONDS = 120 };

struct transfer {
    CURL *curl;
    bool ranged, refused;
    fetch_sink *sink;
    void *context;
};

static pthread_key_t handle_key;

static void initialize(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    pthread_key_create(&handle_key, curl_easy_cleanup);
}

/* Each thread keeps its handle, and so its connection. */
static CURL *thread_handle(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, initialize);
    if (!pthread_getspecific(handle_key))
        pthread_setspecific(handle_key, curl_easy_init());
    return pthread_getspecific(handle_key);
}

static size_t deliver(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    long status = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    if (transfer->ranged && status != 206)
        transfer->refused =
            fail(ERROR_FETCH, "the server ignores Range requests; import without --lazy");
    else
        transfer->refused = transfer->sink(transfer->context, bytes, size * count) < 0;
    return transfer->refused ? 0 : size * count;
}

int fetch(const char *url, size_t offset, size_t length, fetch_sink *sink, void *context)
{
    struct transfer transfer = {thread_handle(), length > 0, false, sink, context};
    AUTO_FREE char *range = length ? xformat("%zu-%zu", offset, offset + length - 1) : NULL;
    char problem[CURL_ERROR_SIZE] = "";
    CURL *curl = transfer.curl;

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_RANGE, range);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, length ? (long)RANGE_SECONDS : 0L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, deliver);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    if (result == CURLE_OK || transfer.refused)
        return transfer.refused ? -1 : 0;
    return fail(ERROR_FETCH, "%s", *problem ? problem : curl_easy_strerror(result));
}

int fetch_to_buf(void *buf, const char *bytes, size_t length)
{
    if (((struct buf *)buf)->length + length > 16 * MIB)
        return fail(ERROR_FETCH, "the server sent too much");
    buf_add(buf, bytes, length);
    return 0;
}
