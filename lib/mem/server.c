/*
 * A clone's keeper holds one connection for the clone's life, and on it asks, in turn, to
 *   open     load the golden; answered with its memory
 *   attach   serve these regions of this process; answered with the moves of whole blocks
 *   usage    count its faults and private memory, any number of times
 *   review   learn from it, if it is its turn, now that it is stopped
 * If a page cannot be served, the server sends the error and hangs up, and the keeper ends it.
 */
#include "mem/server.h"

#include "base/service.h"
#include "base/wait.h"
#include "golden/store.h"
#include "mem/learning.h"
#include "mem/session_loop.h"
#include "mem/settings.h"
#include "mem/whole_blocks.h"

#include <sys/file.h>
#include <sys/stat.h>

/* A run that asks for more clones than this is taken to be long enough to repay the copy. */
enum { CLONES_BEFORE_COPY = 3 };

static struct memory_state state = MEMORY_STATE_INIT;

/* A keeper's first message. Its strings belong to that. */
struct opening {
    const char *folder, *clone; /* no clone: it only holds the server */
    enum memory_mode mode;
    bool prefault, trace, trial, copy_first, lingers;
};

static struct opening read_opening(const cJSON *first)
{
    struct opening opening = {json_string(first, "folder", ""),
                              json_string(first, "clone", NULL),
                              MEMORY_COPY,
                              json_true(first, "replay"),
                              json_true(first, "trace"),
                              json_true(first, "trial"),
                              json_true(first, "copy_first"),
                              json_number(first, "linger", 0) > SERVICE_LINGER_SECONDS};

    while (opening.mode != MEMORY_FILE && !json_is(first, "mode", memory_mode_names[opening.mode]))
        opening.mode--;
    return opening;
}

static int send_usage(int client, const struct session *session)
{
    AUTO_FREE unsigned char *seen = xalloc(state.sources.pages);
    double private = 0, present = 0, mib = (double)state.sources.page_size / MIB;

    if (session_inspect(session, seen, false) < 0)
        return -1;
    for (size_t page = 0; page < state.sources.pages; page++) {
        private += (seen[page] & SEEN_PRIVATE) != 0;
        present += seen[page] != 0;
    }
    return message_send(client,
                        json_make("{'private_mib':%f,'shared_mib':%f,'faults':%f}",
                                  (double)(long)(private * mib * 10) / 10,
                                  (double)(long)((present - private) * mib * 10) / 10,
                                  session->counts.faults),
                        NULL);
}

/* One write, so that the lines of clones that end together do not mix. */
static void write_trace(int fd, const struct opening *opening, cJSON *figures,
                        const struct buf *order)
{
    AUTO_JSON cJSON *record =
        json_make("{'v':1,'clone':%s,'mode':%s,'page_size':%d}", opening->clone,
                  memory_mode_names[opening->mode], (int)state.sources.page_size);
    AUTO_BUF struct buf line = {0};

    json_merge(record, figures);
    AUTO_FREE char *text = json_print(record);
    buf_printf(&line, "%.*s,\"pages\":[", (int)strlen(text) - 1, text);
    for (size_t i = 0; i < order->length / sizeof(uint32_t); i++)
        buf_printf(&line, "%s%u", i ? "," : "", ((const uint32_t *)order->data)[i]);
    buf_add_text(&line, "]}\n");
    write_all(fd, line.data, line.length, deadline_in(10));
}

static void review(const struct session *session, const struct opening *opening, bool may_teach,
                   int trace)
{
    bool learn = opening->prefault && may_teach && (opening->trial || learning_take_turn());
    bool traced = trace >= 0 && session->order;

    if (!learn && !traced && (opening->prefault || !learning_take_look()))
        return;
    AUTO_JSON cJSON *figures = memory_state_review(&state, session, learn);
    if (traced)
        write_trace(trace, opening, figures, session->order);
    if (learn)
        learning_note(&state);
    if (learn && opening->trial)
        learning_save(&state);
}

static int attend(int client, struct session *session, const struct opening *opening)
{
    if (session_prepare(session) < 0)
        return -1;
    cJSON *ready = cJSON_CreateObject();
    json_set(ready, "moves", whole_blocks_moves(session));
    if (message_send(client, ready, NULL) < 0)
        return -1;
    while (session_serve(session, client) == 0) {
        AUTO_FDS struct fds trace = {0};
        AUTO_JSON cJSON *asked = message_receive(client, &trace, 0);
        if (json_is(asked, "ask", "usage")) {
            if (send_usage(client, session) < 0)
                return -1;
            continue;
        }
        if (!json_is(asked, "ask", "review"))
            return 0;
        review(session, opening, json_true(asked, "learn"), trace.count ? trace.fd[0] : -1);
        message_send(client, cJSON_CreateObject(), NULL);
        return 0;
    }
    return -1;
}

/* Minor faults can be served only for a file in memory. */
static struct shared_memory *choose_memory(const struct opening *opening)
{
    static atomic_ulong clones;
    bool needs_copy = opening->copy_first || opening->mode == MEMORY_MINOR;

    if (opening->lingers || (opening->clone && ++clones > CLONES_BEFORE_COPY))
        sources_begin_copy(&state.sources);
    return needs_copy ? sources_copy(&state.sources) : sources_best(&state.sources);
}

/* A warning is given once, so not to a client that only keeps the server alive and never reads. */
static int send_memory(int client, const struct opening *opening,
                       const struct shared_memory *shared)
{
    pthread_mutex_lock(&state.lock);
    AUTO_FREE char *warning = opening->clone ? TAKE(state.warning) : NULL;
    pthread_mutex_unlock(&state.lock);
    /* An ordinary user's VMM could have changed the mode that the copy was made with. */
    if (!shared->is_own_file)
        fchmod(shared->fd, 0777);
    return message_send(client,
                        json_make("{'warning':%s,'own_file':%b}", warning, shared->is_own_file),
                        &(struct fds){{shared->fd}, 1});
}

static int serve_clone(int client, const struct opening *opening)
{
    enum memory_mode mode = opening->mode;
    AUTO_FDS struct fds fds = {0};
    AUTO_BUF struct buf order = {0};
    struct shared_memory *shared =
        memory_state_open(&state, opening->folder) < 0 ? NULL : choose_memory(opening);

    /* Except in copy mode the VMM maps the memfd itself, so remote pages must all come first. */
    if (!shared || (mode != MEMORY_COPY && shared_memory_need(shared, 0, shared->pages) < 0) ||
        send_memory(client, opening, shared) < 0)
        return -1;
    AUTO_JSON cJSON *asked = message_receive(client, &fds, NO_DEADLINE);
    if (!asked)
        return 0; /* it only held the server */
    if (fds.count != (mode == MEMORY_FILE ? 2 : 3))
        return fail(ERROR_PROTOCOL, "malformed request");

    struct session session = {shared,
                              mode,
                              json_int(asked, "pid", 0),
                              fds.fd[0],
                              fds.fd[1],
                              fds.count > 2 ? fds.fd[2] : -1,
                              opening->trace ? &order : NULL,
                              (uint64_t)json_number(asked, "staging", 0)};
    if (session_begin(&session, json_get(asked, "regions")) < 0)
        return -1;
    memory_state_admit(&state, &session, opening->prefault);
    int result = attend(client, &session, opening);
    memory_state_dismiss(&state, &session);
    session_end(&session);
    return result;
}

static void serve(int client, const cJSON *first)
{
    struct opening opening = read_opening(first);

    if (json_is(first, "ask", "stats"))
        message_send(client, memory_state_report(&state), NULL);
    else if (serve_clone(client, &opening) < 0)
        message_send_error(client);
}

int memory_serve(const char *name)
{
    /* Root's VMMs are other users, whose memory it must read and write; and its home may
     * lie under a private folder of the user who ran sudo. */
    static const cap_value_t needed[] = {CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH};

    if (service_keep_only(needed, COUNT(needed)) < 0)
        return -1;
    int result = service_run(name, serve);
    learning_save(&state);

    /* We may be the last user of a golden that has been rebuilt or removed. */
    if (state.golden.folder && access(state.golden.folder, F_OK) == 0) {
        flock(state.golden.dir, LOCK_UN);
        golden_collect();
    }
    return result;
}
