#include "shot/settings.h"

#include "base/text.h"
#include "base/text_file.h"
#include "capture/screenshot.h"

#define INTO(member) FIELD(struct shot_settings, member)

enum { VIEWPORT_MAX = 8192, CLIP_MAX = 10000000 };

static const struct screen phone = {390, 844, 2};

const struct option_spec shot_options[] = {
    {"format", 'f', OPTION_LIST, "LIST",
     "of jpeg (default), png, webp, pdf, html, text, markdown, links, har, warc, mhtml, body",
     INTO(given.formats)},
    {"quality", 0, OPTION_INTEGER, "N", "of JPEG and WebP (default 80)", 1, 100,
     INTO(capture.quality)},
    {"thumbnail", 0, OPTION_INTEGER, "WIDTH", "also write a small JPEG", 16, 2048,
     INTO(capture.thumbnail)},
    {"transparent", 0, OPTION_FLAG, NULL, "leave a PNG or WebP clear where the page has no colour",
     INTO(capture.transparent)},
    {"downloads", 0, OPTION_FLAG, NULL, "keep the files that the page downloads",
     INTO(tab.keeps_downloads)},
    {"evidence", 0, OPTION_FLAG, NULL, "on a failure, write the HAR and the last picture",
     INTO(evidence)},
    {"within", 0, OPTION_TEXT, "CSS", "limit html, text, markdown and links to an element",
     INTO(capture.within)},
    {"main", 0, OPTION_FLAG, NULL, "leave navigation and boilerplate out of them",
     INTO(capture.main_content)},
    {"paper", 0, OPTION_TEXT, "SIZE", "of a PDF: a4 (default), letter, 10x15cm and so on",
     INTO(given.paper)},
    {"landscape", 0, OPTION_FLAG, NULL, "turn the paper on its side",
     INTO(capture.print.forces_paper)},
    {"margin", 0, OPTION_TEXT, "LENGTHS", "of the paper, as in CSS (default 1cm)",
     INTO(given.margin)},
    {"pdf-header", 0, OPTION_TEXT, "HTML", "at the top of each page of a PDF",
     INTO(capture.print.header)},
    {"pdf-footer", 0, OPTION_TEXT, "HTML", "at the bottom; <span class=pageNumber> numbers it",
     INTO(capture.print.footer)},
    {"current", 0, OPTION_FLAG, NULL, "capture the tab as it stands, with no navigation",
     INTO(tab.is_current)},
    {"name", 0, OPTION_TEXT, "NAME", "name the files NAME.EXT, not after the URL", INTO(name)},
    {"viewport", 0, OPTION_TEXT, "WxH", "in CSS pixels (default 1280x800)", INTO(given.viewport)},
    {"scale", 0, OPTION_NUMBER, "N", "picture pixels for each CSS pixel (default 1)", 0.25, 4,
     INTO(given.scale)},
    {"mobile", 0, OPTION_FLAG, NULL, "be a phone: 390x844 at scale 2, with touch", INTO(tab.phone)},
    {"dark", 0, OPTION_FLAG, NULL, "prefer a dark colour scheme", INTO(tab.dark)},
    {"media", 0, OPTION_CHOICE, "screen|print", "whose styles to use (default: print for a PDF)",
     INTO(tab.media)},
    {"style", 0, OPTION_TEXT, "CSS", "add these rules to the page's", INTO(style)},
    {"hide-notices", 0, OPTION_FLAG, NULL, "hide cookie and consent overlays; agree to nothing",
     INTO(hides_notices)},
    {"mask", 0, OPTION_LIST, "CSS", "paint over these elements in pictures", INTO(masks)},
    {"compare", 0, OPTION_TEXT, "DIR", "compare each picture with the one of its name there",
     INTO(compare)},
    {"threshold", 0, OPTION_NUMBER, "PERCENT", "the least change that counts (default: any)", 0,
     100, INTO(threshold)},
    {"full-page", 0, OPTION_FLAG, NULL, "capture the whole page, lazy images too",
     INTO(capture.full_page)},
    {"selector", 0, OPTION_TEXT, "CSS", "capture the first element that matches",
     INTO(capture.selector)},
    {"clip", 0, OPTION_TEXT, "X,Y,W,H", "capture this rectangle of the page", INTO(given.clip)},
    {"max-height", 0, OPTION_INTEGER, "N", "cut a picture at N CSS pixels (default 32768)", 1,
     65500, INTO(capture.max_height)},
    {"wait", 0, OPTION_CHOICE, "load|dom|idle", "the event to wait for (default load)", INTO(wait)},
    {"wait-selector", 0, OPTION_TEXT, "CSS", "then wait until an element matches",
     INTO(wait_selector)},
    {"wait-expr", 0, OPTION_TEXT, "EXPR|@FILE", "then wait until an expression is true",
     INTO(wait_expr)},
    {"scroll", 0, OPTION_FLAG, NULL, "then scroll down and back, to wake lazy content",
     INTO(scroll)},
    {"delay", 0, OPTION_DURATION, "TIME", "then wait this long", 0, 3600, INTO(delay)},
    {"as-is", 0, OPTION_FLAG, NULL, "do not wait for fonts and scrolling, or stop animations",
     INTO(capture.as_is)},
    {"timeout", 0, OPTION_DURATION, "TIME", "for each request (default 30s; emulated, 180s)", 0.001,
     86400, INTO(timeout)},
    {"best-effort", 0, OPTION_FLAG, NULL, "at the timeout, capture what is there",
     INTO(best_effort)},
    {"fail", 0, OPTION_FLAG, NULL, "make an HTTP status of 400 or more a failure",
     INTO(fail_on_status)},
    {"expect-url", 0, OPTION_TEXT, "PATTERN", "fail if the page lands elsewhere; * is any text",
     INTO(expect_url)},
    {"steps", 0, OPTION_TEXT, "FILE", "click, fill and so on, from a JSON array",
     INTO(given.steps)},
    {"secret", 0, OPTION_LIST, "NAME=FILE", "a value for a step to fill in",
     INTO(given.secret.typed)},
    {"save-state", 0, OPTION_TEXT, "FILE", "write cookies and storage, for --cookies",
     INTO(save_state)},
    {"script-before", 0, OPTION_TEXT, "JS|@FILE", "run before the scripts of each document",
     INTO(tab.script_before)},
    {"script-after", 0, OPTION_TEXT, "JS|@FILE", "run once, after the --wait event",
     INTO(script_after)},
    {"eval", 0, OPTION_TEXT, "EXPR|@FILE", "put its awaited value in shot.eval", INTO(eval)},
    {"header", 'H', OPTION_LIST, "'NAME: VALUE'", "send a header to the page's origin",
     INTO(given.secret.headers)},
    {"header-file", 0, OPTION_LIST, "FILE", "the same, one header a line",
     INTO(given.secret.header_files)},
    {"auth", 0, OPTION_TEXT, "USER:PASSWORD", "answer the origin's HTTP challenge",
     INTO(given.secret.auth)},
    {"auth-file", 0, OPTION_TEXT, "FILE", "the same, from a file", INTO(given.secret.auth_file)},
    {"secret-origin", 0, OPTION_LIST, "ORIGIN",
     "whose the secrets are (default: the first request's)", INTO(given.secret.origins)},
    {"cookie", 0, OPTION_LIST, "NAME=VALUE", "set a cookie for the page's host",
     INTO(given.secret.cookies)},
    {"cookies", 0, OPTION_LIST, "FILE", "load a cookies.txt or a Playwright storage state",
     INTO(given.secret.cookie_files)},
    {"user-agent", 0, OPTION_TEXT, "TEXT", "the browser's name for itself", INTO(tab.user_agent)},
    {"locale", 0, OPTION_TEXT, "TAG", "its language, such as de-CH", INTO(tab.locale)},
    {"timezone", 0, OPTION_TEXT, "ZONE", "its time zone, such as Asia/Tokyo", INTO(tab.timezone)},
    {"block", 0, OPTION_LIST, "PATTERN", "block URLs that contain it; * is any text",
     INTO(tab.blocked)},
    {"block-type", 0, OPTION_LIST, "LIST", "of image, font, media, script, stylesheet, xhr, frame",
     INTO(given.blocked_types)},
    {"block-list", 0, OPTION_LIST, "FILE", "block the hosts in a hosts file or an Adblock list",
     INTO(given.block_lists)},
    {"cache", 0, OPTION_TEXT, "DIR", "keep sites' static files here, for their later pages",
     INTO(cache)},
    {"cache-size", 0, OPTION_SIZE, "SIZE", "the most that it may hold (default 1G)", 1, 1e6,
     INTO(cache_mib)},
    {"insecure", 'k', OPTION_FLAG, NULL, "accept any certificate", INTO(tab.insecure)},
    {0}};

struct shot_settings shot_settings_default(void)
{
    return (struct shot_settings){
        tab_settings_default(),
        {1 << FORMAT_JPEG, .quality = 80, .max_height = 32768,
         .print = {.prefers_own_paper = true, .background = true, .scale = 1}},
        .cache_mib = 1024};
}

void shot_settings_free(struct shot_settings *settings)
{
    options_free(shot_options, settings);
    secrets_free(&settings->tab.secrets);
    step_list_free(&settings->steps);
    strings_free(&settings->tab.blocked_types);
    strings_free(&settings->notes);
    block_list_free(TAKE(settings->tab.block_list));
    cJSON_Delete(TAKE(settings->tab.cookies));
    cJSON_Delete(TAKE(settings->tab.public_headers));
    free(TAKE(settings->tab.referrer));
    free(TAKE(settings->tab.referrer_policy));
    free(TAKE(settings->capture.print.pages));
}

/* Reads `count` whole numbers from 0 to `most`, with one of `separators` between each two. */
static bool read_numbers(const char *text, const char *separators, long most, long *numbers,
                         int count)
{
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtol(text, &end, 10);
        if (end == text || numbers[i] < 0 || numbers[i] > most ||
            (i + 1 < count ? !*end || !strchr(separators, *end) : *end))
            return false;
        text = end + 1;
    }
    return true;
}

static int read_screen(struct shot_settings *settings)
{
    struct screen *screen = &settings->tab.screen;
    long size[2] = {0};

    *screen = settings->tab.phone ? phone : tab_settings_default().screen;
    if (settings->given.scale > 0)
        screen->scale = settings->given.scale;
    if (settings->given.viewport) {
        bool readable = read_numbers(settings->given.viewport, "xX,", VIEWPORT_MAX, size, 2);
        screen->width = readable ? (int)size[0] : 0;
        screen->height = readable ? (int)size[1] : 0;
    }
    if (!screen->width || !screen->height ||
        MAX(screen->width, screen->height) * screen->scale > VIEWPORT_MAX)
        return fail(ERROR_USAGE, "--viewport takes WIDTHxHEIGHT, each from 1 to %d once scaled",
                    VIEWPORT_MAX);
    return 0;
}

static int count_regions(const struct shot_settings *settings)
{
    return settings->capture.full_page + (settings->capture.selector != NULL) +
           (settings->given.clip != NULL);
}

static int read_region(struct shot_settings *settings)
{
    const char *clip = settings->given.clip;
    long n[4] = {0};

    if (clip && (!read_numbers(clip, ",", CLIP_MAX, n, 4) || !n[2] || !n[3]))
        return fail(ERROR_USAGE, "--clip takes X,Y,WIDTH,HEIGHT in whole CSS pixels");
    settings->capture.clip = (struct rect){(double)n[0], (double)n[1], (double)n[2], (double)n[3]};
    if (count_regions(settings) > 1)
        return fail(ERROR_USAGE, "only one of --full-page, --selector and --clip can be used");
    return 0;
}

/* A header or a footer needs room, and gets it unless the user has chosen the margins. */
static int read_paper(struct shot_settings *settings)
{
    struct print_settings *print = &settings->capture.print;
    struct paper *paper = &print->paper;
    struct margins *margins = &print->margins;

    if (paper_read(settings->given.paper ?: "a4", paper) < 0 ||
        paper_read_margins(settings->given.margin ?: "1cm", margins) < 0)
        return -1;
    if (!settings->given.margin) {
        margins->top *= print->header ? 2 : 1;
        margins->bottom *= print->footer ? 2 : 1;
    }
    print->forces_margins = settings->given.margin || print->header || print->footer;
    if (print->forces_paper && paper->width < paper->height)
        *paper = (struct paper){paper->height, paper->width};
    if (margins->left + margins->right >= paper->width ||
        margins->top + margins->bottom >= paper->height)
        return fail(ERROR_USAGE, "the margins leave no room on the paper; lower --margin");
    return 0;
}

/* Turns our words for kinds of request into the browser's. */
static int read_blocked_types(struct shot_settings *settings)
{
    STRINGS_EACH (words, settings->given.blocked_types) {
        for (char *rest = words, *word; (word = strsep(&rest, ","));) {
            word += strspn(word, " ");
            AUTO_FREE char *marked = xformat(",%s,", word);
            if (!strcasestr(",image,font,media,script,stylesheet,xhr,frame,", marked))
                return fail(ERROR_USAGE,
                            "--block-type takes image, font, media, script, stylesheet, "
                            "xhr or frame, not \"%s\"",
                            word);
            strings_add(&settings->tab.blocked_types, xstrdup(word));
            if (!strcasecmp(word, "xhr"))
                strings_add(&settings->tab.blocked_types, xstrdup("fetch"));
        }
    }
    strings_free(&settings->given.blocked_types);
    return 0;
}

/* One list's exceptions apply to another's rules, so all of them make one table. */
static int read_block_lists(struct shot_settings *settings)
{
    AUTO_CLOSE int table = block_list_compile(&settings->given.block_lists, &settings->notes);

    block_list_free(settings->tab.block_list);
    settings->tab.block_list = table < 0 ? NULL : block_list_map(table);
    return settings->tab.block_list ? 0 : fail_within(ERROR_USAGE, "--block-list");
}

static int read_formats(struct shot_settings *settings)
{
    if (!settings->given.formats.count)
        return 0;
    settings->capture.formats = format_set(&settings->given.formats);
    settings->formats_chosen = true;
    strings_free(&settings->given.formats);
    return MIN(settings->capture.formats, 0);
}

static int check_words(const struct shot_settings *settings)
{
    const char *name = settings->name, *locale = settings->tab.locale;

    if (name && (!*name || *name == '.' || strchr(name, '/') || strlen(name) > 200))
        return fail(ERROR_USAGE, "--name takes up to 200 bytes, with no slash and no leading dot");
    if (locale &&
        (!*locale ||
         locale[strspn(locale, "-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")]))
        return fail(ERROR_USAGE, "--locale takes a language tag such as de or de-CH, not \"%s\"",
                    locale);
    if (settings->cache && !*settings->cache)
        return fail(ERROR_USAGE, "--cache takes a folder");
    if (settings->compare && !*settings->compare)
        return fail(ERROR_USAGE, "--compare takes a folder");
    if (strings_have(&settings->masks, ""))
        return fail(ERROR_USAGE, "--mask takes a CSS selector");
    if (strings_have(&settings->tab.blocked, ""))
        return fail(ERROR_USAGE, "--block takes a pattern; * matches everything");
    return 0;
}

/* No script starts with @. */
static int read_scripts(cJSON *given)
{
    static const char *const keys[] = {"script-before", "script-after", "wait-expr", "eval"};

    for (cJSON *member = cJSON_IsObject(given) ? given->child : NULL; member;
         member = member->next) {
        const struct option_spec *spec = options_find(shot_options, member->string);
        for (size_t i = 0; spec && i < COUNT(keys); i++) {
            if (strcmp(spec->name, keys[i]) != 0 || !cJSON_IsString(member) ||
                *member->valuestring != '@')
                continue;
            AUTO_FREE char *text = text_file_load(member->valuestring + 1);
            if (!text)
                return fail_within(ERROR_USAGE, "--%s", keys[i]);
            /* An expression is put in brackets, and a file's often ends as a statement does. */
            for (size_t end = strlen(text); end && strchr("; \t\n", text[end - 1]);)
                text[--end] = '\0';
            cJSON_SetValuestring(member, text);
        }
    }
    return 0;
}

static int read_steps(struct shot_settings *settings, const cJSON *array)
{
    AUTO_FREE char *path = TAKE(settings->given.steps);

    if (array)
        return step_list_read(&settings->steps, array);
    return path ? step_list_load(&settings->steps, path) : 0;
}

int shot_settings_apply(struct shot_settings *settings, const cJSON *original,
                        enum shot_source source)
{
    AUTO_SHOT_SETTINGS struct shot_settings alone = {0};
    AUTO_JSON cJSON *given = json_copy(original);
    AUTO_JSON cJSON *steps = cJSON_IsArray(json_get(given, "steps"))
                                 ? cJSON_DetachItemFromObjectCaseSensitive(given, "steps")
                                 : NULL;

    if (read_scripts(given) < 0 || options_read(shot_options, given, &alone) < 0)
        return -1;
    if (count_regions(&alone)) {
        settings->capture.full_page = false;
        free(TAKE(settings->capture.selector));
        free(TAKE(settings->given.clip));
    }
    options_read(shot_options, given, settings);
    if (read_blocked_types(settings) < 0 ||
        secrets_load(&settings->tab.secrets, &settings->given.secret, source == SHOT_FROM_REQUEST) <
            0 ||
        read_screen(settings) < 0 || read_region(settings) < 0 || read_paper(settings) < 0 ||
        check_words(settings) < 0 || read_steps(settings, steps) < 0 ||
        (alone.given.block_lists.count && read_block_lists(settings) < 0))
        return -1;
    return read_formats(settings);
}

/* The first option that would change a tab, or needs to have seen its page load; or NULL. */
static const char *unfit_for_current(const struct shot_settings *settings)
{
    const struct tab_settings *tab = &settings->tab;
    const struct {
        bool given;
        const char *name;
    } options[] = {
        {settings->given.viewport || settings->given.scale > 0 || tab->phone,
         "--viewport, --scale or --mobile"},
        {tab->dark || tab->media != MEDIA_BY_FORMAT, "--dark or --media"},
        {tab->user_agent || tab->locale || tab->timezone, "--user-agent, --locale or --timezone"},
        {tab->secrets.count || tab->secrets.saved, "headers, passwords or cookies"},
        {tab->blocked.count || tab->blocked_types.count || tab->block_list, "blocking"},
        {settings->masks.count || settings->hides_notices, "--mask or --hide-notices"},
        {tab->script_before || settings->script_after, "--script-before or --script-after"},
        {settings->steps.count || settings->scroll || settings->style,
         "--steps, --scroll or --style"},
        {settings->cache || tab->keeps_downloads || tab->insecure,
         "--cache, --downloads or --insecure"},
        {settings->wait == WAIT_IDLE || settings->evidence, "--wait idle or --evidence"},
        {settings->capture.formats & (FORMATS_LOGGED | 1 << FORMAT_BODY),
         "a format that is a record of the page's load"}};

    for (size_t i = 0; i < COUNT(options); i++)
        if (options[i].given)
            return options[i].name;
    return NULL;
}

int shot_settings_check(const struct shot_settings *settings)
{
    int formats = settings->capture.formats;

    if (settings->capture.transparent && formats & 1 << FORMAT_JPEG &&
        !(formats & (1 << FORMAT_PNG | 1 << FORMAT_WEBP)))
        return fail(ERROR_USAGE, "a JPEG cannot be --transparent; use --format png or webp");
    /* A WebP from a guest is never decoded on the host. */
    if (settings->compare && !(formats & (1 << FORMAT_JPEG | 1 << FORMAT_PNG)))
        return fail(ERROR_USAGE, "--compare needs a JPEG or a PNG; add one to --format");
    if (settings->threshold > 0 && !settings->compare)
        return fail(ERROR_USAGE, "--threshold needs --compare");
    if (settings->masks.count && !(capture_formats(&settings->capture) & FORMATS_PICTURES))
        return fail(ERROR_USAGE, "--mask paints only in pictures; add one to --format");
    if (settings->tab.is_current && unfit_for_current(settings))
        return fail(ERROR_USAGE,
                    "--current takes a loaded tab and leaves it as it is, so it cannot go with %s",
                    unfit_for_current(settings));
    for (size_t i = 0; i < settings->steps.count; i++) {
        const char *name = settings->steps.each[i].secret;
        if (name && !secrets_find(&settings->tab.secrets, SECRET_TYPED, name))
            return fail(ERROR_USAGE,
                        "step %zu names a secret that was not given; add --secret NAME=FILE",
                        i + 1);
    }
    return 0;
}

struct tab_settings shot_settings_for_tab(const struct shot_settings *settings, const char *url)
{
    struct tab_settings tab = settings->tab;

    tab.reports_idle = settings->wait == WAIT_IDLE;
    tab.reports_console = settings->evidence;
    tab.keeps_exchanges = settings->evidence || settings->capture.formats & FORMATS_LOGGED;
    tab.always_draws |= settings->steps.count || settings->scroll || settings->wait == WAIT_IDLE ||
                        settings->wait_selector || settings->wait_expr || settings->delay > 0 ||
                        settings->script_after || settings->eval ||
                        !screenshot_fits_a_frame(&tab, &settings->capture);
    tab.hides_resizes = capture_has_region(&settings->capture);
    tab.holds_response = settings->capture.formats & 1 << FORMAT_BODY;
    /* Chromium's store of raw bodies has an empty one for each that we answer ourselves. */
    tab.keeps_raw_bodies = settings->capture.formats & 1 << FORMAT_WARC && !settings->cache &&
                           starts_with(url, "http");
    return tab;
}
