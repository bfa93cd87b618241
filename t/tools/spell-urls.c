/*
 * Holds our comparison of URLs against a browser's.
 *
 *   spell-urls               prints an array of awkward URLs
 *   spell-urls OURS THEIRS   lists those of OURS that are not the same URL as the browser's
 * spelling
 */
#include "../unit/tap.h"
#include "base/json.h"
#include "base/url_compare.h"

#include <fcntl.h>

static cJSON *make_urls(void)
{
    static const char *const starts[] = {"http://", "HTTPS://", "http://ann:pw@"};
    static const char *const hosts[] = {
        "A.test",     "bücher.test", "BÜCHER.test", "xn--bcher-kva.test", "faß.test",
        "日本。test", "😀.test",      "%61.test",    "a_b.test",           "a.test.",
        "127.1",      "0x7f.0.0.1",  "2130706433",  "[0:0::1]",           "[::FFFF:1.2.3.4]"};
    static const char *const ports[] = {"", ":", ":80", ":443", ":080", ":8000"};
    static const char *const pieces[] = {
        "/",      "/",      "\\", ".",   "..", "%2e", "%2E", "?", "#", "a", "%61", "é",
        "%c3%a9", "%C3%A9", "😀",  " ",   "'",  "\"",  "<",   "`", "{", "|", "^",   "[",
        "~",      "%7e",    "%",  "%2f", "&",  "=",   "+",   ";", "@", ":"};
    cJSON *urls = cJSON_CreateArray();

    for (int i = 0; i < 2000; i++) {
        AUTO_BUF struct buf url = {0};
        buf_printf(&url, "%s%s%s%c", starts[pick(COUNT(starts))], hosts[pick(COUNT(hosts))],
                   ports[pick(COUNT(ports))], "//?\\"[pick(4)]);
        add_noise(&url, pieces, 9);
        cJSON_AddItemToArray(urls, cJSON_CreateString(url.data));
    }
    return urls;
}

static cJSON *compare(const cJSON *ours, const cJSON *theirs)
{
    cJSON *report = json_make("{'compared':0,'wrong':[]}");

    for (ours = ours->child, theirs = theirs->child; ours && theirs;
         ours = ours->next, theirs = theirs->next) {
        if (!cJSON_IsString(theirs))
            continue;
        AUTO_FREE char *left = url_canonical(ours->valuestring),
                       *right = url_canonical(theirs->valuestring);
        json_set_number(report, "compared", json_number(report, "compared", 0) + 1);
        if (!left || !right || strcmp(left, right) != 0)
            json_append(report, "wrong", json_make("[%j,%s,%s]", ours, left, right));
    }
    return report;
}

int main(int argc, char **argv)
{
    AUTO_JSON cJSON *ours = argc == 3 ? json_load(AT_FDCWD, argv[1]) : NULL;
    AUTO_JSON cJSON *theirs = ours ? json_load(AT_FDCWD, argv[2]) : NULL;
    AUTO_JSON cJSON *result = theirs ? compare(ours, theirs) : make_urls();
    AUTO_FREE char *text = json_print(result);

    return puts(text) < 0;
}
