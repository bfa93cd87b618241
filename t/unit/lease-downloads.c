/* What a hostile guest can do with a lease's downloads. */
#include "tap.h"

#include "lease/downloads.h"

static void hear(struct clone *clone, const char *method, cJSON *params)
{
    AUTO_JSON cJSON *event = json_make("{'method':%s}", method);

    json_set(event, "params", params);
    AUTO_FREE char *text = json_print(event);
    lease_downloads_from_browser(clone, text);
}

static size_t deliveries;

/* Whatever the guest calls it, a file to be delivered is a plain name in the client's folder. */
static bool download_stays_put(void)
{
    static const char *const names[] = {"a", "..", "/", ".", "\n", "b.pdf", "\xc3\xa9"};
    static const char *const paths[] = {
        "/tmp/fcvm-lease.0/a", "/tmp/fcvm-lease.0/a",
        "/tmp/fcvm-lease.-1",  "/tmp/fcvm-lease.99999999999999999999",
        "/etc/passwd",         (CDP_GUEST_DOWNLOADS "a")};
    static const double sizes[] = {0, 5, -1, 1e300};
    struct clone clone = {.job = &(struct job){.channel = -1}};
    AUTO_BUF struct buf name = {0};

    add_noise(&name, names, 4);
    clients_open(&clone.clients, &clone.machine.channel, NULL, false);
    lease_downloads_from_client(&clone, &(struct clone_client){0},
                                "{\"id\":1,\"method\":\"Browser.setDownloadBehavior\",\"params\":"
                                "{\"behavior\":\"allow\",\"downloadPath\":\"/shared\"}}");
    hear(&clone, "Browser.downloadWillBegin",
         json_make("{'guid':'g','suggestedFilename':%s}", buf_text(&name)));
    hear(&clone, "Browser.downloadProgress",
         json_make("{'guid':'g','state':'completed','filePath':%s,'receivedBytes':%f}",
                   paths[pick(COUNT(paths))], sizes[pick(COUNT(sizes))]));

    AUTO_FREE struct transfer *transfer = clone.transfers.first;
    AUTO_JSON cJSON *order = transfer ? transfer->order : NULL;
    AUTO_JSON cJSON *downloads = lease_downloads_describe(&clone);
    const char *chosen = json_string(order, "name", "");
    lease_downloads_free(&clone);
    buf_free(&clone.machine.channel.out);
    deliveries += transfer != NULL;
    return transfer ? json_is(order, "folder", "/shared") && *chosen && *chosen != '.' &&
                          !strpbrk(chosen, "/\n") && json_number(order, "bytes", -1) <= 5
                    : json_string(downloads->child, "undelivered", NULL) != NULL;
}

int main(void)
{
    for_all(3000, download_stays_put, "a download goes into its folder, or is marked undelivered");
    ok(deliveries > 50, "many of those were to be delivered");
    return tap_done();
}
