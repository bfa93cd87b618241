#include "mem/source.h"

static const char *memory_hash(const struct memory_source *source)
{
    return json_string(source->golden.manifest, "files.memory.sha256", "");
}

static int load_file(struct memory_source *source, int dir, const char *path, size_t page_size,
                     bool huge_file)
{
    AUTO_CLOSE int file = openat(dir, path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return fail_errno("cannot read %s", path);
    return store_load(&source->store, file, page_size, huge_file);
}

static int load_golden(struct memory_source *source, const char *folder)
{
    struct golden *golden = &source->golden;

    golden_close(golden);
    if (golden_open_folder(golden, folder) < 0)
        return -1;
    const struct vmm *vmm = vmm_named(json_string(golden->manifest, "vmm.name", ""));
    bool huge = json_true(golden->manifest, "options.hugepages");
    bool huge_file = huge && vmm && vmm->maps_huge_files;
    size_t page_size = huge ? HUGE_PAGE : PAGE;

    if (golden_is_lazy(golden)) {
        struct pack *pack = pack_open_lazy(golden);
        if (!pack || store_stream(&source->store, pack, page_size, huge_file) < 0)
            return -1;
    } else if (load_file(source, golden->dir, "memory", page_size, huge_file) < 0) {
        return -1;
    }
    working_set_init(&source->set, source->store.pages, page_size);
    if (working_set_load(&source->set, golden->dir, memory_hash(source)) < 0)
        source->warning = xformat("ignoring the working set in %s: %s; clones will relearn it",
                                  folder, error_message());
    return 0;
}

int memory_source_open(struct memory_source *source, const char *folder)
{
    pthread_mutex_lock(&source->lock);
    int result = source->set.heat ? 0 : load_golden(source, folder);
    pthread_mutex_unlock(&source->lock);
    return result;
}

int memory_source_open_file(struct memory_source *source, const char *path, size_t page_size)
{
    if (load_file(source, AT_FDCWD, path, page_size, false) < 0)
        return -1;
    working_set_init(&source->set, source->store.pages, page_size);
    return 0;
}

void memory_source_admit(struct memory_source *source, struct session *session, bool replay)
{
    pthread_mutex_lock(&source->lock);
    source->clones++;
    source->live++;
    if (replay)
        working_set_plan(&source->set, session->mode == MEMORY_COPY, session->plan);
    else
        session->next = source->store.pages;
    pthread_mutex_unlock(&source->lock);
}

static double rounded(double value)
{
    return (double)(long long)(value * 1000 + 0.5) / 1000;
}

static cJSON *describe_tally(const struct tally *tally)
{
    double faults = MAX(tally->faults, 1);

    return json_make("{'faults':%f,'replayed':%f,'fault_us':%f,'fault_cpu_us':%f,'replay_ms':%f,"
                     "'replay_cpu_ms':%f}",
                     tally->faults, tally->replayed, rounded(tally->fault_ms * 1e3 / faults),
                     rounded(tally->fault_cpu_ms * 1e3 / faults), rounded(tally->replay_ms),
                     rounded(tally->replay_cpu_ms));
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

cJSON *memory_source_review(struct memory_source *source, const struct session *session, bool learn)
{
    AUTO_FREE unsigned char *seen = xalloc(source->store.pages);
    cJSON *figures = describe_tally(&session->tally);

    if (session_inspect(session, seen, true) < 0)
        return figures;
    pthread_mutex_lock(&source->lock);
    cJSON_Delete(source->last);
    source->last = describe_set(seen, source->last_seen, source->store.pages);
    json_merge(figures, source->last);
    if (learn)
        working_set_merge(&source->set, session->plan, seen, session->mode != MEMORY_FILE);

    free(source->last_seen);
    source->last_seen = TAKE(seen);
    pthread_mutex_unlock(&source->lock);
    return figures;
}

void memory_source_save(struct memory_source *source)
{
    static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
    AUTO_FREE unsigned char *heat = xalloc(source->set.pages);

    pthread_mutex_lock(&saving);
    pthread_mutex_lock(&source->lock);
    struct working_set copy = source->set;
    copy.heat = memcpy(heat, source->set.heat, copy.pages);
    pthread_mutex_unlock(&source->lock);

    int result = working_set_save(&copy, source->golden.dir, memory_hash(source));
    pthread_mutex_lock(&source->lock);
    if (result < 0 && !source->warning)
        source->warning = xformat("the working set was not saved: %s", error_message());
    pthread_mutex_unlock(&source->lock);
    pthread_mutex_unlock(&saving);
}

void memory_source_dismiss(struct memory_source *source, const struct session *session)
{
    pthread_mutex_lock(&source->lock);
    source->live--;
    source->tally.faults += session->tally.faults;
    source->tally.replayed += session->tally.replayed;
    source->tally.fault_ms += session->tally.fault_ms;
    source->tally.fault_cpu_ms += session->tally.fault_cpu_ms;
    source->tally.replay_ms += session->tally.replay_ms;
    source->tally.replay_cpu_ms += session->tally.replay_cpu_ms;
    pthread_mutex_unlock(&source->lock);
}

cJSON *memory_source_report(struct memory_source *source)
{
    const struct store *store = &source->store;
    size_t touched, written;
    struct rusage used;

    getrusage(RUSAGE_SELF, &used);
    pthread_mutex_lock(&source->lock);
    working_set_count(&source->set, &touched, &written);
    AUTO_JSON cJSON *tally = describe_tally(&source->tally);
    cJSON *report = json_make(
        "{'v':1,'pid':%d,'golden':%s,'page_size':%d,'shared_mib':%f,'clones':%f,'live':%f,"
        "'cpu_ms':%f,'working_set':{'touched':%f,'written':%f},'last':%j}",
        getpid(), json_string(source->golden.manifest, "name", NULL), (int)store->page_size,
        rounded(store_resident_bytes(store) / MIB), source->clones, source->live,
        rounded((double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
                (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3),
        (double)touched, (double)written, source->last);
    json_merge(report, tally);
    pthread_mutex_unlock(&source->lock);
    return report;
}
