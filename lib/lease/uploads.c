#include "lease/uploads.h"

#include "base/text.h"
#include "clone/remote.h"
#include "lease/share.h"

enum { TRANSFERS_MAX = 2000 };

/* A path outside the shared folder must exist in the guest. The browser does not check that. */
static int provide(int stream, cJSON *order)
{
    const char *share = json_string(order, "share", NULL), *path = json_string(order, "path", "");
    AUTO_CLOSE int unused = stream;

    if (!share_holds(share, path) &&
        remote_script(take_fd(&unused), "[ -e \"$1\" ]", path, NULL, NULL, NULL) == 0)
        return 0;
    AUTO_CLOSE int file = share_open_file(share, path);
    AUTO_FREE char *copy = file < 0 ? NULL
                                    : xformat("/tmp/fcvm-upload.%d%s", json_int(order, "number", 0),
                                              strrchr(path, '/'));
    if (!copy || remote_put(take_fd(&unused), copy, remote_from_fd, &file) < 0)
        return -1;
    json_set_string(order, "path", copy);
    return 0;
}

static void refuse(struct clone_client *client, const cJSON *command, const char *failure)
{
    AUTO_FREE char *text = json_print(command);
    struct cdp_command envelope;

    cdp_command_read(text, &envelope);
    cdp_session_refuse(&client->session, &envelope, CDP_FAILED, failure);
}

static void provided(struct clone *clone, const cJSON *order, const char *failure);

/* Takes over `command`, whose files before `index` are in the guest. */
static void go_on(struct clone *clone, struct clone_client *client, cJSON *command, int index)
{
    static int uploads;
    AUTO_JSON cJSON *own = command;
    const cJSON *file = cJSON_GetArrayItem(json_get(command, "params.files"), index);

    if (!cJSON_IsString(file)) {
        clone_tell_browser(clone, client, command);
    } else if (clone->transfers.count >= TRANSFERS_MAX) {
        refuse(client, command, "too many files are being copied at once");
    } else {
        cJSON *order = json_make("{'path':%j,'share':%s,'number':%d,'index':%d,'client':%d}", file,
                                 clone_share(clone, client), ++uploads, index, client->number);
        json_set(order, "command", TAKE(own));
        transfers_add(&clone->transfers, (struct transfer){provide, provided, order});
    }
}

static void provided(struct clone *clone, const cJSON *order, const char *failure)
{
    AUTO_JSON cJSON *command = json_copy(json_get(order, "command"));
    int index = json_int(order, "index", 0);
    struct clone_client *client = clients_numbered(&clone->clients, json_int(order, "client", 0));

    if (!client)
        return;
    if (failure) {
        refuse(client, command, failure);
        return;
    }
    cJSON_ReplaceItemInArray(json_get(command, "params.files"), index,
                             cJSON_CreateString(json_string(order, "path", "")));
    go_on(clone, client, TAKE(command), index + 1);
}

bool lease_uploads_from_client(struct clone *clone, struct clone_client *client, const char *text)
{
    AUTO_JSON cJSON *command =
        strstr(text, "\"DOM.setFileInputFiles\"") ? json_parse(text, strlen(text)) : NULL;

    if (!json_is(command, "method", "DOM.setFileInputFiles") ||
        !cJSON_IsArray(json_get(command, "params.files")))
        return false;
    go_on(clone, client, TAKE(command), 0);
    return true;
}
