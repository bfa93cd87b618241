/*
 * A capture that was asked for over HTTP, in the words of Cloudflare's Browser Rendering or of
 * browserless, which are mostly Puppeteer's. It is an ordinary shot, with hooks for the waits and
 * the readings that only those services have.
 */
#pragma once

#include "api/filter.h"
#include "api/path.h"
#include "shot/settings.h"

/* What a route gives. */
enum { PART_PICTURE = 1, PART_CONTENT = 2, PART_MARKDOWN = 4, PART_TREE = 8 };

struct capture_request {
    enum route route;
    enum dialect dialect;
    cJSON *body;
    double end;   /* the deadline of the whole request */
    int slowdown; /* how many times longer the default time limits are, under emulation */

    /* From translate_body(). */
    unsigned parts;
    char *url;
    struct shot_settings settings;
    struct filter filter;
};

#define AUTO_CAPTURE_REQUEST __attribute__((cleanup(capture_request_free)))

void capture_request_free(struct capture_request *asked);

/* The options of the picture or the PDF, or NULL; and the dialect's name for them. */
cJSON *capture_options(const struct capture_request *asked);
const char *capture_options_name(const struct capture_request *asked);

/* The deadline for the limit in ms at `path` of `json`, or else `seconds`. A limit of 0 is none. */
double capture_deadline(const struct capture_request *asked, const cJSON *json, const char *path,
                        double seconds);
