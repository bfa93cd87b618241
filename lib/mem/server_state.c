#include "mem/server_state.h"

static const char *memory_hash(const struct memory_state *state)
{
    return state->golden.manifest.sha256[GOLDEN_MEMORY];
}

static int load_golden(struct memory_state *state, const char *folder)
{
    struct golden *golden = &state->golden;

    golden_close(golden);
    if (golden_open_folder(golden, folder) < 0 || sources_open(&state->sources, golden) < 0)
        return -1;
    working_set_init(&state->set, state->sources.pages, state->sources.page_size);
    if (working_set_load(&state->set, golden->dir, memory_hash(state)) < 0)
        state->warning = xformat("ignoring the working set in %s: %s; clones will relearn it",
                                 folder, error_message());
    return 0;
}

int memory_state_open(struct memory_state *state, const char *folder)
{
    pthread_mutex_lock(&state->lock);
    int result = state->set.heat ? 0 : load_golden(state, folder);
    pthread_mutex_unlock(&state->lock);
    return result;
}

int memory_state_open_file(struct memory_state *state, const char *path, size_t page_size)
{
    if (sources_open_file(&state->sources, path, page_size) < 0)
        return -1;
    working_set_init(&state->set, state->sources.pages, page_size);
    return 0;
}

void memory_state_admit(struct memory_state *state, struct session *session, bool prefault)
{
    pthread_mutex_lock(&state->lock);
    state->clones++;
    state->live++;
    if (prefault)
        working_set_plan(&state->set, session->mode == MEMORY_COPY, session->plan);
    else
        session->next = state->sources.pages;
    pthread_mutex_unlock(&state->lock);
}

static double rounded(double value)
{
    return (double)(long long)(value * 1000 + 0.5) / 1000;
}

static cJSON *describe_counts(const struct fault_counts *counts)
{
    double faults = MAX(counts->faults, 1);

    return json_make("{'faults':%f,'replayed':%f,'fault_us':%f,'fault_cpu_us':%f,'replay_ms':%f,"
                     "'replay_cpu_ms':%f,'whole_blocks':%f}",
                     counts->faults, counts->prefaulted, rounded(counts->fault_ms * 1e3 / faults),
                     rounded(counts->fault_cpu_ms * 1e3 / faults), rounded(counts->prefault_ms),
                     rounded(counts->prefault_cpu_ms), counts->whole_blocks);
}

static cJSON *describe_set(const unsigned char *seen, const unsigned char *before, size_t pages)
{
    double touched = 0, written = 0, both = 0, either = 0, runs = 0, longest = 0, run = 0;

    for (size_t page = 0; page < pages; page++) {
        bool here = seen[page], there = before && before[page];
        touched += here;
        written += (seen[page] & SEEN_WRITTEN) != 0;
        both += here && there;
        either += here || there;
        run = here ? run + 1 : 0;
        runs += run == 1;
        longest = MAX(longest, run);
    }
    cJSON *figures =
        json_make("{'touched':%f,'written':%f,'runs':{'count':%f,'mean':%f,'longest':%f}}", touched,
                  written, runs, rounded(touched / MAX(runs, 1)), longest);
    json_set(figures, "jaccard",
             before ? cJSON_CreateNumber(rounded(both / MAX(either, 1))) : NULL);
    return figures;
}

cJSON *memory_state_review(struct memory_state *state, const struct session *session, bool learn)
{
    AUTO_FREE unsigned char *seen = xalloc(state->sources.pages);
    cJSON *figures = describe_counts(&session->counts);

    if (session_inspect(session, seen, true) < 0)
        return figures;
    pthread_mutex_lock(&state->lock);
    cJSON_Delete(state->last);
    state->last = describe_set(seen, state->last_seen, state->sources.pages);
    json_merge(figures, state->last);
    if (learn)
        working_set_merge(&state->set, session->plan, seen, session->mode != MEMORY_FILE);

    free(state->last_seen);
    state->last_seen = TAKE(seen);
    pthread_mutex_unlock(&state->lock);
    return figures;
}

int memory_state_save(struct memory_state *state)
{
    AUTO_FREE unsigned char *heat = xalloc(state->set.pages);

    pthread_mutex_lock(&state->lock);
    struct working_set copy = state->set;
    copy.heat = memcpy(heat, state->set.heat, copy.pages);
    pthread_mutex_unlock(&state->lock);

    int result = working_set_save(&copy, state->golden.dir, memory_hash(state));
    pthread_mutex_lock(&state->lock);
    if (result < 0 && !state->warning)
        state->warning = xformat("the working set was not saved: %s", error_message());
    pthread_mutex_unlock(&state->lock);
    return result;
}

void memory_state_dismiss(struct memory_state *state, const struct session *session)
{
    pthread_mutex_lock(&state->lock);
    state->live--;
    state->counts.faults += session->counts.faults;
    state->counts.prefaulted += session->counts.prefaulted;
    state->counts.whole_blocks += session->counts.whole_blocks;
    state->counts.fault_ms += session->counts.fault_ms;
    state->counts.fault_cpu_ms += session->counts.fault_cpu_ms;
    state->counts.prefault_ms += session->counts.prefault_ms;
    state->counts.prefault_cpu_ms += session->counts.prefault_cpu_ms;
    pthread_mutex_unlock(&state->lock);
}

cJSON *memory_state_report(struct memory_state *state)
{
    size_t touched, written;
    struct rusage used;

    getrusage(RUSAGE_SELF, &used);
    pthread_mutex_lock(&state->lock);
    working_set_count(&state->set, &touched, &written);
    AUTO_JSON cJSON *counts = describe_counts(&state->counts);
    cJSON *report = json_make(
        "{'v':1,'pid':%d,'golden':%s,'page_size':%d,'shared_mib':%f,'clones':%f,'live':%f,"
        "'cpu_ms':%f,'working_set':{'touched':%f,'written':%f},'last':%j}",
        getpid(), state->golden.manifest.name, (int)state->sources.page_size,
        rounded(sources_resident_bytes(&state->sources) / MIB), state->clones, state->live,
        rounded((double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
                (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3),
        (double)touched, (double)written, state->last);
    json_merge(report, counts);
    pthread_mutex_unlock(&state->lock);
    return report;
}
