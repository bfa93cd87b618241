#include "lease/downloads.h"

#include <limits.h>

#include "base/text.h"
#include "base/wait.h"
#include "clone/remote.h"
#include "lease/share.h"

#define GUEST_FOLDER "/tmp/fcvm-lease."

enum {
    FOLDERS_MAX = 10000,
    DOWNLOADS_MAX = 1000,
    HELD_MAX = 16,
    EVENT_MAX = 4 * MIB,
    URL_SHOWN = 2000
};
#define BYTES_MAX (4096 * MIB)

struct ledger {
    cJSON *folders;        /* those that clients have named; the guest's have the same numbers */
    cJSON *downloads;      /* by id */
    size_t bytes;          /* promised to the host so far */
    bool has_guest_folder; /* a client has named one of CDP_GUEST_DOWNLOADS */
};

/* NULL until a client has said where downloads go. */
static struct ledger *ledger_of(const struct clone *clone)
{
    return clone->filter_state;
}

void lease_downloads_free(struct clone *clone)
{
    AUTO_FREE struct ledger *ledger = TAKE(clone->filter_state);

    cJSON_Delete(ledger ? ledger->folders : NULL);
    cJSON_Delete(ledger ? ledger->downloads : NULL);
}

/* The keeper asks for events itself, so it hears every context's, whatever a client turns off. */
static void listen_to_downloads(struct clone *clone)
{
    clone->filter_state = xalloc(sizeof(struct ledger));
    *ledger_of(clone) = (struct ledger){cJSON_CreateArray(), cJSON_CreateObject()};
    channel_post_cdp(&clone->machine.channel,
                     json_make("{'id':%d,'method':'Browser.setDownloadBehavior','params':"
                               "{'behavior':'default','eventsEnabled':true}}",
                               KEEPER_COMMAND_ID));
}

static void redirect(struct clone *clone, const struct clone_client *client, cJSON *params)
{
    const char *path = json_string(params, "downloadPath", NULL);
    int number = cJSON_GetArraySize(ledger_of(clone)->folders);

    ledger_of(clone)->has_guest_folder |= path && starts_with(path, CDP_GUEST_DOWNLOADS);
    if (!path || starts_with(path, CDP_GUEST_DOWNLOADS) ||
        !starts_with(json_string(params, "behavior", ""), "allow"))
        return;
    if (number < FOLDERS_MAX && strlen(path) < PATH_MAX)
        cJSON_AddItemToArray(ledger_of(clone)->folders,
                             json_make("{'folder':%s,'share':%s,'by_id':%b}", path,
                                       clone_share(clone, client),
                                       json_is(params, "behavior", "allowAndName")));
    else
        number = FOLDERS_MAX;
    AUTO_FREE char *own = xformat(GUEST_FOLDER "%d", number);
    json_set_string(params, "downloadPath", own);
    json_set_string(params, "behavior", "allowAndName");
}

bool lease_downloads_from_client(struct clone *clone, struct clone_client *client, const char *text)
{
    AUTO_JSON cJSON *command =
        strstr(text, ".setDownloadBehavior\"") ? json_parse(text, strlen(text)) : NULL;
    bool of_browser = json_is(command, "method", "Browser.setDownloadBehavior");
    cJSON *params = json_get(command, "params");

    if (!cJSON_IsObject(params) ||
        (!of_browser && !json_is(command, "method", "Page.setDownloadBehavior")))
        return false;
    if (!ledger_of(clone))
        listen_to_downloads(clone);
    redirect(clone, client, params);
    if (of_browser)
        json_set(params, "eventsEnabled", cJSON_CreateTrue());
    clone_tell_browser(clone, client, command);
    return true;
}

struct delivery {
    int fd;
    size_t left;
};

static int write_piece(void *context, const char *bytes, size_t length)
{
    struct delivery *delivery = context;

    if (length > delivery->left)
        return fail(ERROR_PROTOCOL, "it is larger than the browser said");
    delivery->left -= length;
    return remote_to_fd(&delivery->fd, bytes, length);
}

/* The file has no name until it is whole. */
static int deliver(int stream, cJSON *order)
{
    AUTO_CLOSE int unused = stream;
    AUTO_CLOSE int folder =
        share_open_folder(json_string(order, "share", NULL), json_string(order, "folder", ""));
    AUTO_CLOSE int file =
        folder < 0 ? -1 : openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    struct delivery delivery = {file, (size_t)json_number(order, "bytes", 0)};
    AUTO_FREE char *draft = xformat("/proc/self/fd/%d", file);

    if (file < 0)
        return folder < 0 ? -1 : fail_errno("cannot write in %s", json_string(order, "folder", ""));
    if (remote_get(take_fd(&unused), json_string(order, "path", ""), write_piece, &delivery) < 0)
        return -1;
    if (delivery.left)
        return fail(ERROR_PROTOCOL, "it is smaller than the browser said");
    return linkat(AT_FDCWD, draft, folder, json_string(order, "name", ""), AT_SYMLINK_FOLLOW) < 0
               ? fail_errno("cannot make %s", json_string(order, "file", ""))
               : 0;
}

/* `download` is NULL for one that is not in our list. */
static void announce(struct clone *clone, const cJSON *download, cJSON *event)
{
    const char *file = json_string(download, "file", NULL);
    cJSON *params = json_get(event, "params");

    if (!file && !json_true(download, "untouched")) {
        json_set_string(params, "state", "canceled");
        json_remove(params, "filePath");
    } else if (file && json_get(params, "filePath")) {
        json_set_string(params, "filePath", file);
    }
    clone_tell_client(clone, event);
}

static cJSON *find(const struct clone *clone, const char *id)
{
    return cJSON_GetObjectItemCaseSensitive(ledger_of(clone)->downloads, id);
}

static void conclude(struct clone *clone, const cJSON *order, const char *failure)
{
    cJSON *download = find(clone, json_string(order, "id", "")), *text;
    AUTO_JSON cJSON *held = cJSON_DetachItemFromObjectCaseSensitive(download, "held");
    AUTO_FREE char *warning = xformat("the download %s was not delivered: %s",
                                      json_string(download, "name", ""), failure ?: "");

    json_set_string(download, "state", "completed");
    json_set_string(download, "file", failure ? NULL : json_string(order, "file", NULL));
    json_set_string(download, "undelivered", failure);
    if (failure)
        job_warn(clone->job, warning);
    cJSON_ArrayForEach (text, held) {
        AUTO_JSON cJSON *event = json_parse(text->valuestring, strlen(text->valuestring));
        announce(clone, download, event);
    }
}

/* What the guest says must not choose a folder, hide a file, or fill the disk. */
static const char *fault_of(const struct ledger *ledger, const cJSON *order)
{
    const char *name = json_string(order, "name", "");
    double bytes = json_number(order, "bytes", -1);

    if (!json_get(order, "folder"))
        return "no client has named a folder for it";
    if (!*name || *name == '.' || strchr(name, '/') || strlen(name) > NAME_MAX)
        return "its name is not one for a file";
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < ' ')
            return "its name has a control character";
    return bytes >= 0 && bytes <= (double)(BYTES_MAX - ledger->bytes)
               ? NULL
               : "a lease may deliver at most 4 GiB";
}

static void begin_delivery(struct clone *clone, cJSON *download, const cJSON *params)
{
    const char *path = json_string(params, "filePath", ""), *id = download->string;
    long number =
        starts_with(path, GUEST_FOLDER) ? strtol(path + strlen(GUEST_FOLDER), NULL, 10) : -1;
    const cJSON *folder = number >= 0 && number < FOLDERS_MAX
                              ? cJSON_GetArrayItem(ledger_of(clone)->folders, (int)number)
                              : NULL;
    const char *name = json_true(folder, "by_id") ? id : json_string(download, "name", "");
    AUTO_FREE char *file = xformat("%s/%s", json_string(folder, "folder", ""), name);
    AUTO_FREE char *kept = xstrndup(path, PATH_MAX);
    AUTO_JSON cJSON *order = json_make("{'id':%s,'path':%s,'name':%s,'file':%s,'bytes':%j}", id,
                                       kept, name, file, json_get(download, "bytes"));

    json_merge(order, folder);
    json_set_string(download, "path", kept);
    if (ledger_of(clone)->has_guest_folder && starts_with(path, CDP_GUEST_DOWNLOADS)) {
        json_set(download, "untouched", cJSON_CreateTrue());
        json_remove(order, "file");
        conclude(clone, order, NULL);
    } else if (fault_of(ledger_of(clone), order)) {
        conclude(clone, order, fault_of(ledger_of(clone), order));
    } else {
        ledger_of(clone)->bytes += (size_t)json_number(order, "bytes", 0);
        transfers_add(&clone->transfers, (struct transfer){deliver, conclude, TAKE(order)});
    }
}

static void note_start(struct clone *clone, const char *id, const cJSON *params)
{
    AUTO_FREE char *url = xstrndup(json_string(params, "url", ""), URL_SHOWN);
    AUTO_FREE char *name = xstrndup(json_string(params, "suggestedFilename", ""), NAME_MAX + 1);

    if (strlen(id) <= CDP_ID_MAX && cJSON_GetArraySize(ledger_of(clone)->downloads) < DOWNLOADS_MAX)
        json_set(ledger_of(clone)->downloads, id,
                 json_make("{'id':%s,'url':%s,'name':%s,'state':'running','bytes':0,'file':null,"
                           "'undelivered':null}",
                           id, url, name));
}

/* A download's events come on every session that listens. Only Browser.* ones name the file. */
bool lease_downloads_from_browser(struct clone *clone, const char *text)
{
    bool of_browser = starts_with(text, "{\"method\":\"Browser.download");

    if (!ledger_of(clone) || (!of_browser && !starts_with(text, "{\"method\":\"Page.download")))
        return false;
    size_t length = strlen(text);
    AUTO_JSON cJSON *event = length <= EVENT_MAX ? json_parse(text, length) : NULL;
    const cJSON *params = json_get(event, "params");
    const char *id = json_string(params, "guid", ""), *state = json_string(params, "state", NULL);
    cJSON *download = find(clone, id);
    bool running = json_is(download, "state", "running");

    if (event && !state && !download)
        note_start(clone, id, params);
    if (running && state && !json_get(download, "path"))
        json_set_number(download, "bytes", json_number(params, "receivedBytes", 0));
    if (running && state && !strcmp(state, "canceled"))
        json_set_string(download, "state", state);
    if (!state || strcmp(state, "completed") != 0)
        return false;
    if (!running)
        announce(clone, download, event);
    else if (length <= PATH_MAX && cJSON_GetArraySize(json_get(download, "held")) < HELD_MAX)
        json_append(download, "held", cJSON_CreateString(text));
    if (running && of_browser && !json_get(download, "path"))
        begin_delivery(clone, download, params);
    return true;
}

cJSON *lease_downloads_describe(const struct clone *clone)
{
    cJSON *list = cJSON_CreateArray();
    const cJSON *each;

    cJSON_ArrayForEach (each, (ledger_of(clone) ? ledger_of(clone)->downloads : NULL)) {
        cJSON *shown = cJSON_CreateObject();
        json_merge(shown, each);
        json_remove(shown, "held");
        json_remove(shown, "untouched");
        cJSON_AddItemToArray(list, shown);
    }
    return list;
}
