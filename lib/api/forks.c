#include "api/forks.h"

#include "api/schema.h"
#include "base/child.h"
#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"
#include "clone/control_client.h"
#include "golden/owner.h"
#include "golden/store.h"

#include <sys/file.h>

enum { FORK_SECONDS = 1800 };

static const struct schema fork_schema[] = {{"name", SCHEMA_TEXT}, {"keep_tabs", SCHEMA_BOOL}, {0}};

static const char *owner_of(const struct client *client)
{
    return json_string(client->order, "owner", NULL);
}

/* NULL unless it is a fork of this owner's. One that is damaged can still be listed and deleted. */
static cJSON *describe(const char *stored, const char *owner)
{
    AUTO_GOLDEN struct golden golden = {0};

    if ((owner && !owner_holds(stored, owner)) || !golden_exists(stored))
        return NULL;
    bool is_damaged = golden_open(&golden, stored) < 0;
    const cJSON *manifest = golden.manifest.document;
    AUTO_FREE char *name = xstrndup(stored, strcspn(stored, owner ? "@" : ""));
    return golden.manifest.is_fork || (is_damaged && strchr(stored, '@'))
               ? json_make("{'name':%s,'created':%j,'parent':%j}", name,
                           json_get(manifest, "created"), json_get(manifest, "fork.golden"))
               : NULL;
}

static cJSON *describe_all(const char *owner)
{
    AUTO_STRINGS struct strings names = {0};

    if (golden_list(&names) < 0)
        return NULL;
    cJSON *list = cJSON_CreateArray();
    STRINGS_EACH (name, names)
        cJSON_AddItemToArray(list, describe(name, owner));
    return list;
}

static bool may_change(const struct client *client, const char *stored)
{
    AUTO_JSON cJSON *fork = describe(stored, owner_of(client));
    return fork && !json_is(client->order, "golden", stored);
}

/* The server has read the whole body. A client that leaves now still gets its fork. */
static cJSON *read_choices(struct client *client)
{
    AUTO_BUF struct buf text = {0};
    ssize_t got = client_read(client, &text);
    AUTO_JSON cJSON *chosen = got > 0 ? json_parse(text.data, text.length) : cJSON_CreateObject();
    AUTO_FREE char *tag = random_hex(4);
    AUTO_FREE char *made_up = xformat("fork-%s", tag);

    if (!cJSON_IsObject(chosen)) {
        error_set(ERROR_INPUT, "the body must be a JSON object");
        return NULL;
    }
    if (schema_check_query(fork_schema, json_get(client->order, "query")) < 0 ||
        schema_check(fork_schema, chosen, ROUTE_FORK, DIALECT_OWN) < 0)
        return NULL;
    json_merge(chosen, json_get(client->order, "query"));
    if (!json_get(chosen, "name"))
        json_set_string(chosen, "name", made_up);
    return TAKE(chosen);
}

/* An owner's forks are made one at a time, so that no two can both take its last place. */
static int wait_for_turn(const char *owner, double deadline)
{
    AUTO_CLOSE int links = home_open("goldens");
    AUTO_FREE char *name = xformat(".forking@%s", owner ?: "");
    AUTO_CLOSE int turn = links < 0 ? -1 : openat(links, name, O_CREAT | O_CLOEXEC, 0600);

    if (turn < 0)
        return links < 0 ? -1 : fail_errno("cannot make %s", name);
    return file_lock(turn, LOCK_EX, deadline) < 0 ? -1 : take_fd(&turn);
}

/* 0 if the fork may be made, else an HTTP status. */
static int check_place(const struct client *client, const char *stored)
{
    int most = json_int(client->order, "most_forks", -1);

    if (golden_exists(stored) || json_is(client->order, "golden", stored)) {
        if (may_change(client, stored))
            return 0;
        error_set(ERROR_INPUT, "the golden \"%s\" is not a fork that may be replaced", stored);
        return 409;
    }
    AUTO_JSON cJSON *forks = most < 0 ? NULL : describe_all(owner_of(client));
    if (most < 0 || (forks && cJSON_GetArraySize(forks) < most))
        return 0;
    if (forks)
        error_set(ERROR_DENIED,
                  "this token's limit on forks is %d; DELETE " FORKS "/NAME frees one", most);
    return forks ? 409 : 500;
}

static int run_fork(const char *lease, const char *stored, bool keep_tabs, double deadline)
{
    AUTO_FREE char *program = find_sibling("fc-golden");
    AUTO_BUF struct buf ignored = {0};

    return !program ? -1
                    : child_run((char *[]){program, "fork", (char *)lease, (char *)stored,
                                           keep_tabs ? "--keep-tabs" : NULL, NULL},
                                &ignored, deadline);
}

/* Returns an HTTP status. */
static int make(struct client *client, cJSON **made)
{
    const char *owner = owner_of(client), *lease = json_string(client->order, "lease", "");
    AUTO_JSON cJSON *chosen = read_choices(client);
    AUTO_FREE char *stored = owner_qualify(json_string(chosen, "name", ""), owner);
    double deadline = deadline_in(FORK_SECONDS);

    if (!chosen || golden_check_name(json_string(chosen, "name", "")) < 0)
        return 400;
    if (owner && !owner_holds(stored, owner)) {
        error_set(ERROR_INPUT, "a fork's name cannot have an @");
        return 400;
    }
    json_set_string(client->facts, "clone", lease);
    json_set_string(client->facts, "fork", stored);
    AUTO_CLOSE int hold = control_hold(lease);
    AUTO_CLOSE int turn = hold < 0 ? -1 : wait_for_turn(owner, deadline);
    int refusal = turn < 0 ? client_status_of_error(client) : check_place(client, stored);
    if (refusal)
        return refusal;
    if (run_fork(lease, stored, json_true(chosen, "keep_tabs"), deadline) < 0)
        return client_status_of_error(client);
    error_set(ERROR_LOST, "the fork was deleted as soon as it was made");
    return (*made = describe(stored, owner)) ? 201 : 409;
}

static int delete_one(struct client *client)
{
    const char *escaped = json_string(client->order, "path", "") + strlen(FORKS "/");
    AUTO_BUF struct buf name = {0};

    percent_decode(escaped, strlen(escaped), &name);
    AUTO_FREE char *stored = owner_qualify(buf_text(&name), owner_of(client));
    if (!may_change(client, stored)) {
        error_set(ERROR_INPUT, "there is no such fork that this token may delete");
        return 404;
    }
    json_set_string(client->facts, "fork", stored);
    if (golden_remove(stored) < 0)
        return client_status_of_error(client);
    golden_collect();
    return 204;
}

void forks_serve(struct client *client, enum route route)
{
    cJSON *reply = route == ROUTE_LIST_FORKS ? describe_all(owner_of(client)) : NULL;
    int status = route == ROUTE_FORK          ? make(client, &reply)
                 : route == ROUTE_DELETE_FORK ? delete_one(client)
                 : reply                      ? 200
                                              : client_status_of_error(client);

    if (status >= 400)
        client_refuse(client, "fork", status);
    else if (reply)
        client_answer_json(client, status, "", reply);
    else
        client_answer(client, status, NULL, "", NULL);
}
