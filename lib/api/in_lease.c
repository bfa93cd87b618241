#include "api/in_lease.h"

#include "api/schema.h"
#include "base/text.h"
#include "base/wait.h"
#include "clone/control_client.h"
#include "clone/remote.h"

enum { COMMAND_SECONDS = 60 };

static const struct schema command_schema[] = {
    {"command", SCHEMA_TEXT, .required = true, .count = SCHEMA_ONE_OR_LIST},
    {"stdin", SCHEMA_TEXT},
    {"timeout", SCHEMA_NUMBER, 0.001, 86400},
    {0}};

struct streams {
    struct buf input, output, errors;
};

static ssize_t give_input(void *context, struct buf *into)
{
    struct buf *input = &((struct streams *)context)->input;
    size_t length = input->length;

    buf_add(into, input->data, length);
    buf_free(input);
    return (ssize_t)length;
}

static int take_output(void *streams, const char *bytes, size_t length)
{
    return remote_to_buf(&((struct streams *)streams)->output, bytes, length);
}

static int take_errors(void *streams, const char *bytes, size_t length)
{
    return remote_to_buf(&((struct streams *)streams)->errors, bytes, length);
}

/* Bytes that are not text go under a name of their own, so that none is changed. */
static void add_stream(cJSON *reply, const char *name, struct buf *stream)
{
    AUTO_BUF struct buf bytes = *stream;
    bool is_text = strlen(buf_text(&bytes)) == bytes.length && utf8_valid(bytes.data, bytes.length);
    AUTO_FREE char *other = xformat("%s_base64", name);
    AUTO_FREE char *encoded = is_text ? NULL : base64_encode(bytes.data, bytes.length);

    json_set_string(reply, name, is_text ? buf_text(&bytes) : NULL);
    if (encoded)
        json_set_string(reply, other, encoded);
}

static int run_command(struct client *client, const char *id)
{
    AUTO_JSON cJSON *body = client_read_json(client);
    AUTO_STRINGS struct strings argv = {0};
    struct streams streams = {0};

    if (!body || schema_check(command_schema, body, ROUTE_EXEC, DIALECT_OWN) < 0)
        return -1;
    const cJSON *command = json_get(body, "command");
    AUTO_JSON cJSON *words =
        cJSON_IsString(command) ? json_make("['sh','-c',%j]", command) : json_copy(command);
    json_to_strings(words, &argv);
    if (!argv.count)
        return fail(ERROR_INPUT, "command is empty");
    json_string_bytes(json_string(body, "stdin", ""), &streams.input);
    int status = remote_run(
        remote_open(id), &(struct remote_command){
                             argv.item, give_input, take_output, take_errors, &streams,
                             deadline_in(json_number(body, "timeout", COMMAND_SECONDS)), INFINITY});
    AUTO_JSON cJSON *reply = json_make("{'status':%d}", status);
    buf_free(&streams.input);
    add_stream(reply, "stdout", &streams.output);
    add_stream(reply, "stderr", &streams.errors);
    if (status >= 0)
        client_answer_json(client, 200, "", TAKE(reply));
    return MIN(status, 0);
}

static int send_file(struct client *client, const char *id, const char *path)
{
    if (remote_get(remote_open(id), path, client_stream, client) == 0)
        client_end_stream(client);
    else if (error_code() == ERROR_INPUT)
        client_refuse(client, "lease", 404);
    else
        return -1;
    return 0;
}

static int move_file(struct client *client, const char *id, const char *escaped)
{
    AUTO_BUF struct buf path = {0};

    percent_decode(escaped, strlen(escaped), &path);
    if (strlen(buf_text(&path)) != path.length)
        return fail(ERROR_INPUT, "a path cannot hold a NUL");
    if (json_is(client->order, "method", "GET"))
        return send_file(client, id, path.data);
    if (remote_put(remote_open(id), path.data, client_read, client) < 0) {
        remote_discard(id, path.data);
        return -1;
    }
    client_answer(client, 204, NULL, "", NULL);
    return 0;
}

static int show_downloads(struct client *client, const char *id, const char *wanted)
{
    AUTO_JSON cJSON *list = control_list(id, "downloads");
    const cJSON *each, *found = NULL;

    if (!list)
        return -1;
    if (!*wanted) {
        client_answer_json(client, 200, "", TAKE(list));
        return 0;
    }
    cJSON_ArrayForEach (each, list)
        if (json_is(each, "id", wanted + 1))
            found = each;
    if (json_is(found, "state", "completed"))
        return send_file(client, id, json_string(found, "path", ""));
    error_set(ERROR_INPUT, found ? "this download is %s" : "the lease has no such download",
              json_string(found, "state", ""));
    client_refuse(client, "lease", found ? 409 : 404);
    return 0;
}

static int show_tabs(struct client *client, const char *id)
{
    AUTO_JSON cJSON *targets = control_list(id, "targets");
    const char *base = json_string(client->order, "url", NULL);
    const cJSON *each;

    if (!targets)
        return -1;
    cJSON *list = cJSON_CreateArray();
    cJSON_ArrayForEach (each, targets) {
        const char *target = json_string(each, "targetId", "");
        AUTO_FREE char *escaped = percent_encode(target);
        AUTO_FREE char *url = xformat("%s/devtools/page/%s", base ?: "", escaped);
        cJSON *tab = json_make("{'id':%s,'type':%s,'title':%s,'url':%s,'description':''}", target,
                               json_string(each, "type", ""), json_string(each, "title", ""),
                               json_string(each, "url", ""));
        if (base)
            json_set_string(tab, "webSocketDebuggerUrl", url);
        cJSON_AddItemToArray(list, tab);
    }
    client_answer_json(client, 200, "", list);
    return 0;
}

void in_lease_serve(struct client *client, enum route route)
{
    AUTO_LEASE_PATH struct lease_path parts =
        lease_path_read(json_string(client->order, "path", ""));
    const char *id = json_string(client->order, "lease", "");
    const char *rest = strchrnul(parts.rest + (*parts.rest == '/'), '/');
    int result = route == ROUTE_EXEC        ? run_command(client, id)
                 : route == ROUTE_FILES     ? move_file(client, id, rest)
                 : route == ROUTE_DOWNLOADS ? show_downloads(client, id, rest)
                                            : show_tabs(client, id);

    if (result < 0)
        client_refuse(client, "lease", client_status_of_error(client));
}
