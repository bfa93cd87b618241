#include "replay/warc.h"
#include "base/gzip.h"
#include "base/text.h"
#include "capture/warc_record.h"
#include "tap.h"

#define URL "http://a.test/"
#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

static const char *const pieces[] = {"\r\n", "\n", "\r", "WARC/1.1\r\n", "Content-Length: 0", ":",
                                     " ",    "<",  ">",  "\xff",         "0\r\n\r\n",         "a",
                                     "9",    "",   OK};

struct loaded {
    struct warcs warcs;
    struct archive archive;
};

static void unload(struct loaded *loaded)
{
    archive_free(&loaded->archive);
    warcs_free(&loaded->warcs);
}

#define AUTO_LOADED __attribute__((cleanup(unload)))

static int load(struct loaded *loaded, struct buf *text)
{
    return warcs_add(&loaded->warcs, "x", text) < 0
               ? -1
               : warcs_replay(&loaded->warcs, &loaded->archive);
}

static const struct answer *find(const struct loaded *loaded, const char *method, const char *url,
                                 const char *body)
{
    return archive_find(&loaded->archive, method, url, &(struct buf){(char *)body, strlen(body)});
}

static bool has_body(const struct answer *answer, const struct buf *body)
{
    return answer && answer->body.length == body->length &&
           !memcmp(buf_text(&answer->body), buf_text(body), body->length);
}

static char *noise(void)
{
    struct buf text = {0};

    add_noise(&text, pieces, 8);
    return buf_take(&text);
}

static bool no_text_forges_a_header_or_a_record(void)
{
    AUTO_FREE char *path = noise(), *name = noise(), *value = noise(), *id = warc_new_id();
    AUTO_FREE char *url = xformat(URL "%s", path), *target = warc_escape(url);
    AUTO_WARC_RECORD struct warc_record record = {0};
    AUTO_BUF struct buf body = {0}, packed = {0}, text = {0};
    AUTO_LOADED struct loaded loaded = {0};
    const cJSON *pair;

    add_noise(&body, pieces, 20);
    warc_add_field(&record.fields, "WARC-IP-Address", value);
    warc_add_field(&record.fields, "WARC-Type", "response");
    warc_add_field(&record.fields, "WARC-Target-URI", target);
    warc_add_line(&record.head, "HTTP/1.1 200 %s", value);
    warc_add_field(&record.head, name, value);
    warc_add_field(&record.head, "Last", "one");
    if (warc_record_write(&record, id, &body, &packed) < 0 ||
        gzip_unpack(&packed, MIB, &text) < 0 || load(&loaded, &text) < 0)
        return false;
    const struct answer *answer = find(&loaded, "GET", target, "");
    if (loaded.warcs.count != 1 || !has_body(answer, &body))
        return false;
    cJSON_ArrayForEach (pair, answer->headers)
        if (strcmp(pair->child->valuestring, pair->next ? name : "Last") != 0)
            return false;
    return answer->headers->child;
}

static void add_bytes(struct buf *text, const char *type, const char *fields,
                      const struct buf *block)
{
    buf_printf(text, "WARC/1.0\r\nWARC-Type: %s\r\n%s%sContent-Length: %zu\r\n\r\n", type, fields,
               strstr(fields, "\nWARC-Target-URI") ? "" : "WARC-Target-URI: <" URL ">\r\n",
               block->length);
    buf_add(text, block->data, block->length);
    buf_add_text(text, "\r\n\r\n");
}

static void add(struct buf *text, const char *type, const char *fields, const char *block)
{
    add_bytes(text, type, fields, &(struct buf){(char *)block, strlen(block)});
}

static void add_chunked(struct buf *text, struct buf *body)
{
    AUTO_BUF struct buf block = {0};

    buf_add_text(&block, CHUNKED);
    for (size_t left = pick(4); left; left--) {
        size_t before = body->length;
        buf_add_text(body, "a");
        add_noise(body, pieces, 8);
        buf_printf(&block, pick(2) ? "%zx\r\n" : "0%zX;a=b\r\n", body->length - before);
        buf_add(&block, body->data + before, body->length - before);
        buf_add_text(&block, "\r\n");
    }
    buf_add_text(&block, "0\r\n\r\n");
    add_bytes(text, "response", "WARC-Record-ID: <1>\r\n", &block);
}

static bool chunks_are_joined_and_a_cut_is_noticed(void)
{
    AUTO_BUF struct buf text = {0}, body = {0}, cut = {0};
    AUTO_LOADED struct loaded whole = {0}, part = {0};

    add_chunked(&text, &body);
    buf_add(&cut, text.data, 1 + pick(text.length - 4));
    return load(&whole, &text) == 0 && has_body(find(&whole, "GET", URL, ""), &body) &&
           load(&part, &cut) < 0 && error_code() == ERROR_INPUT;
}

static bool damage_is_an_input_error_or_safe(void)
{
    AUTO_BUF struct buf text = {0}, body = {0};
    AUTO_LOADED struct loaded loaded = {0};
    const cJSON *pair;

    add(&text, "request", "WARC-Concurrent-To: <1>\r\n", "GET / HTTP/1.1\r\n\r\n");
    add_chunked(&text, &body);
    add(&text, "revisit", "WARC-Refers-To: <1>\r\n", OK "A: b\r\n c\r\n\r\n");
    for (size_t left = 1 + pick(4); left; left--)
        text.data[pick(text.length)] = *pieces[pick(COUNT(pieces))];
    if (load(&loaded, &text) < 0)
        return error_code() == ERROR_INPUT;
    const struct answer *answer = find(&loaded, "GET", URL, "");
    const cJSON *headers = answer ? answer->headers : NULL;
    cJSON_ArrayForEach (pair, headers)
        if (strpbrk(pair->child->valuestring, ": \r\n") ||
            strpbrk(pair->child->next->valuestring, "\r\n"))
            return false;
    return true;
}

/* `wanted` is STATUS BODY HEADERS, or NULL for a miss. */
static void answers(const struct answer *answer, const char *wanted, const char *what)
{
    AUTO_FREE char *headers = answer ? json_print(answer->headers) : NULL;
    AUTO_FREE char *got = answer ? xformat("%d %.*s %s", answer->status, (int)answer->body.length,
                                           buf_text(&answer->body), headers)
                                 : NULL;
    is(got, wanted, what);
}

static void replays(const char *type, const char *fields, const char *block, const char *wanted,
                    const char *what)
{
    AUTO_BUF struct buf text = {0};
    AUTO_LOADED struct loaded loaded = {0};

    add(&text, type, fields, block);
    add(&text, "response",
        "WARC-Date: 1\r\nWARC-Target-URI: " URL "old\r\nWARC-Payload-Digest: d\r\n",
        OK "Old: 1\r\n\r\nold");
    if (load(&loaded, &text) < 0)
        ok(false, what);
    else
        answers(find(&loaded, "GET", URL, ""), wanted, what);
}

static void test_answers(void)
{
    replays("response", "WARC-Truncated: time\r\n", OK "\r\na", NULL, "a cut body is a miss");
    replays("response", "", OK "Content-Length: 2\r\n\r\na", NULL, "so is one that is short");
    replays("response", "", CHUNKED "1\r\na\r\n", NULL, "or lacks its last chunk");
    replays("response", "WARC-Segment-Number: 1\r\n", OK "\r\na", NULL, "or is in segments");
    replays("response", "", "hello\r\n\r\n", NULL, "and so is an answer that is not HTTP");
    replays("response", "", OK "Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n<p>\n",
            "200 <p>\n []", "a body that was stored decoded loses the headers that say otherwise");
    replays("response", "",
            "HTTP/1.1 100 Continue\n\nHTTP/2 200\nA:b\n\tc\nContent-Encoding: br\n\nx",
            "200 x [[\"A\",\"b c\"],[\"Content-Encoding\",\"br\"]]",
            "interim heads, bare line ends, folded lines and other codings are read");
    replays("resource", "Content-Type: text/css\r\n", "a",
            "200 a [[\"Content-Type\",\"text/css\"]]", "a resource is a 200");
    replays("revisit", "WARC-Payload-Digest: d\r\nWARC-Truncated: length\r\n",
            OK "New: 1\r\nContent-Length: 3\r\n\r\n", "200 old [[\"New\",\"1\"]]",
            "a revisit has its own headers, and the body with its digest");
    replays("revisit", "WARC-Refers-To-Target-URI: " URL "old\r\nWARC-Refers-To-Date: 1\r\n",
            "HTTP/1.1 304 No\r\n\r\n", "200 old [[\"Old\",\"1\"]]",
            "one that was not modified is its original");
}

static void test_requests(void)
{
    AUTO_BUF struct buf text = {0};
    AUTO_LOADED struct loaded loaded = {0};

    add(&text, "request", "WARC-Record-ID: <1>\r\n", "POST / HTTP/1.1\r\n\r\ncats");
    add(&text, "response", "WARC-Record-ID: <2>\r\n", OK "\r\nwoof");
    add(&text, "response", "WARC-Concurrent-To: <1>\r\n", OK "\r\nmiaow");
    add(&text, "request", "WARC-Concurrent-To: <2>\r\n", "POST / HTTP/1.1\r\n\r\ndogs");
    load(&loaded, &text);
    answers(find(&loaded, "POST", URL, "cats"), "200 miaow []", "a response may name its request");
    answers(find(&loaded, "POST", URL, "dogs"), "200 woof []", "or a request its response");
}

int main(void)
{
    for_all(500, no_text_forges_a_header_or_a_record, "no text forges a header or a record");
    for_all(1000, chunks_are_joined_and_a_cut_is_noticed,
            "chunks are joined, and a cut is noticed");
    for_all(3000, damage_is_an_input_error_or_safe, "a damaged file is refused, or is safe");
    test_answers();
    test_requests();
    return tap_done();
}
