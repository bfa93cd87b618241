/*
 * A capture that was asked for over HTTP, in the words of Cloudflare's Browser Rendering or of
 * browserless, which are mostly Puppeteer's. It is an ordinary shot: the body becomes its settings
 * where those mean the same, and its hooks where they do not.
 *
 * The settings are filled in one by one, and never from the body's own keys, since some of
 * fc-cdp-shot's options name files.
 */
#pragma once

#include "api/client.h"
#include "api/filter.h"
#include "api/schema.h"
#include "shot/page.h"

enum { CAPTURE_HTML_MAX = 32 * MIB };

/* What a route gives. */
enum { PART_PICTURE = 1, PART_CONTENT = 2, PART_MARKDOWN = 4, PART_TREE = 8 };

struct capture {
    enum route route;
    enum dialect dialect;
    cJSON *body;
    unsigned parts;
    char *url;
    struct shot_settings settings;
    struct shot_hooks hooks;
    struct filter filter;

    int patience;  /* how many times longer the default time limits are, under emulation */
    double end;    /* the deadline of the whole request */
    int prepared;  /* the number of the last document that the body's waits were done for */
    bool scripted; /* its script tags have been added */
    cJSON *found;  /* "content", "accessibilityTree" and "elements", once the page has been read */
};

/* fields.c */
extern const struct schema capture_schema[];

/* The options of the picture or the PDF, under the dialect's name for them; or NULL. */
cJSON *capture_options(const struct capture *capture);
const char *capture_options_name(const struct capture *capture);

/* translate.c: with the route, dialect and body set, checks the body and fills in the rest. */
int capture_translate(struct capture *capture);
void capture_free(struct capture *capture);

/* Adds to the hooks' commands, and takes over `params`. A refusal is blamed on `field`, if there is
 * one. */
void capture_set_up(struct capture *capture, const char *field, const char *method, cJSON *params,
                    bool in_frames);

/* drawing.c: its part for the viewport, the picture and the PDF. */
int capture_translate_drawing(struct capture *capture);

/* in_page.c: the hooks that run on the loaded page. */
int capture_prepare(void *capture, struct page *page);
int capture_inspect(void *capture, struct page *page);

/* When a time limit of the body, in ms at `path` of `json`, runs out. 0 there means never. */
double capture_deadline(const struct capture *capture, const cJSON *json, const char *path,
                        double seconds);

/* reply.c */
void capture_reply(const struct capture *capture, const struct shot *shot, struct client *client);
void capture_refuse(const struct capture *capture, const cJSON *error, struct client *client);

/* capture.c: reads the body, takes a clone and answers. */
void capture_serve(struct client *client, enum route route);
