/* What a crawl knows: the URLs that it has met, and their origins. */
#pragma once

#include "base/json.h"
#include "crawl/robots.h"

enum { CRAWL_ATTEMPTS = 3 };

struct site {
    char *origin;
    bool is_start;
    double last_visit, rest_until; /* in seconds since 1970 */

    /* Its robots.txt: the last that was had, and the failures since. */
    bool known, loaded, asked, warned;
    char *file; /* NULL if there is none */
    double time;
    int failures;
    double failed_at;
    struct robots robots;
};

struct place {
    char *url;     /* as map_spell() spells it */
    char *written; /* as it is to be asked for, where that differs; or NULL */
    char *led_to;  /* where it redirected, beyond its request's bounds; or NULL */
    struct site *site;
    const struct place *from;  /* NULL for a start */
    cJSON *request;            /* as it was given, if it is a start; or NULL */
    char *file;                /* of its links, or of its body if it is a sitemap; or NULL */
    const struct site *landed; /* the other origin that a start led to, or NULL */
    int depth, attempts;
    bool is_sitemap, wanted, done, lacks_links;
    bool is_start; /* or where one led, which is visited wherever it is */
    bool blamed;   /* the results have a line that says what is wrong with it */
};

/* Zeroed, it is empty. */
struct map {
    void *by_url, *by_origin; /* tsearch(3) trees */
    struct place **places;    /* in the order met */
    size_t count;
    struct strings mistakes; /* the messages of results that have no URL */
};

/*
 * One spelling, which the caller frees; NULL unless it is http(s). It has no password, and a
 * fragment only if that is an application's route, as #/fees and #!fees are.
 */
char *map_spell(const char *url);

/* A server may tell spellings apart that we do not, so the first that was met is asked for. */
void map_note_spelling(struct place *place, const char *written);

/* These take what map_spell() gave, and add an entry if there is none. */
struct place *map_place(struct map *map, const char *url);
struct site *map_site(struct map *map, const char *url);

/* Marks a place as one to visit, by this way unless it has a shorter. */
void map_want(struct place *place, const struct place *from, int depth);

void map_free(struct map *map);

/* history.c: adds a line of results. It is a visitor for results_read(). */
void map_add_result(void *map, const cJSON *result);
