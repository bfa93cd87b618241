#include "tab/popups.h"

#include "base/wait.h"

enum { POPUPS_MAX = 100 };

struct popups {
    struct tab *tab;
    bool announced, with_url; /* one is about to open; and it will not stay blank */
    double until;             /* to wait for them */
    size_t count;
    struct popup {
        struct tab *tab;
        bool closed;
    } each[POPUPS_MAX];
};

static void add(struct popups *self, const cJSON *params)
{
    struct tab *tab = tab_new_popup(self->tab, json_string(params, "targetInfo.targetId", ""),
                                    json_string(params, "sessionId", ""));

    tab_navigation(tab)->shown.parsed = !self->with_url;
    tab_post(tab, "Emulation.setFocusEmulationEnabled", json_make("{'enabled':true}"));
    self->each[self->count++] = (struct popup){tab};
}

static void tell(struct popups *self, struct popup *popup, const char *method, const cJSON *event)
{
    struct navigation *navigation = tab_navigation(popup->tab);
    const char *session = tab_session(popup->tab);
    bool own = json_is(event, "sessionId", session), was_pending = navigation_pending(navigation);

    if (own)
        navigation_event(navigation, tab_id(popup->tab), method, json_get(event, "params"));
    /* A new tab's renderer shows its first document before it can be told to say so. */
    if (own && navigation->commits == 1 && navigation->fetching && navigation->shown.parsed &&
        navigation->coming.status)
        navigation_assume(navigation, navigation->coming.url, navigation->coming.status);
    if (!was_pending && navigation_pending(navigation))
        self->until = deadline_in(tab_spare_seconds(self->tab));
    if (own ? !strcmp(method, "Inspector.targetCrashed")
            : !strcmp(method, "Target.detachedFromTarget") &&
                  json_is(event, "params.sessionId", session)) {
        popup->closed = true;
        navigation->commits++;
    }
}

static bool hear(void *context, const char *method, const cJSON *event)
{
    struct popups *self = context;
    const cJSON *params = json_get(event, "params");

    if (!strcmp(method, "Page.windowOpen")) {
        self->announced = true;
        self->with_url = !json_is(params, "url", "about:blank") && !json_is(params, "url", "");
        self->until = deadline_in(tab_spare_seconds(self->tab));
    } else if (!strcmp(method, "Target.attachedToTarget") && json_get(event, "sessionId") &&
               json_is(params, "targetInfo.type", "page") && self->count < POPUPS_MAX) {
        self->announced = false;
        add(self, params);
    }
    for (size_t i = 0; i < self->count; i++)
        tell(self, &self->each[i], method, event);
    return false;
}

struct popups *popups_begin(struct tab *tab)
{
    struct popups *self = xalloc(sizeof *self);

    self->tab = tab;
    tab_listen(tab, hear, self);
    return self;
}

void popups_end(struct popups *self)
{
    if (!self)
        return;
    tab_stop_listening(self->tab, self);
    while (self->count)
        tab_free(self->each[--self->count].tab);
    free(self);
}

static bool has_document(const struct popup *popup)
{
    const struct navigation *navigation = tab_navigation(popup->tab);
    return navigation->shown.parsed && !navigation_pending(navigation);
}

static bool are_at_rest(const struct popups *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (!self->each[i].closed && !has_document(&self->each[i]))
            return false;
    return !self->announced;
}

int popups_await(struct popups *self)
{
    while (!are_at_rest(self) && now_ms() < self->until) {
        double until = self->until;
        if (tab_step(self->tab, until) < 0 && !tab_time_is_up(self->tab, until))
            return -1;
    }
    return 0;
}

struct tab *popups_get(struct popups *self, size_t place)
{
    for (size_t i = self->count; i--;) {
        struct tab *tab = self->each[i].tab;
        if (self->each[i].closed || !has_document(&self->each[i]) || place--)
            continue;
        if (tab_pinned(tab) != tab_navigation(tab)->commits)
            tab_forget_document(tab);
        tab_pin(tab);
        tab_set_deadline(tab, tab_deadline(self->tab));
        return tab;
    }
    return NULL;
}
