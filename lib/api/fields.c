#include "api/fields.h"

#define ON(route) (1U << ROUTE_##route)
#define TEXT(field, ...)                                                                           \
    {                                                                                              \
        field, SCHEMA_TEXT, __VA_ARGS__                                                            \
    }
#define BOOL(field, ...)                                                                           \
    {                                                                                              \
        field, SCHEMA_BOOL, __VA_ARGS__                                                            \
    }
#define TIME(field, ...)                                                                           \
    {                                                                                              \
        field, SCHEMA_NUMBER, 0, 864e5, __VA_ARGS__                                                \
    }
#define OBJECT(field, table, ...)                                                                  \
    {                                                                                              \
        field, SCHEMA_OBJECT, .members = (table), __VA_ARGS__                                      \
    }
#define LIST .count = SCHEMA_LIST
#define NEEDED .required = true
#define CLOUDFLARE .dialect = DIALECT_CLOUDFLARE
#define BROWSERLESS .dialect = DIALECT_BROWSERLESS

/* Chromium does not let WebSockets be stopped, so they can be allowed but not rejected. */
#define TYPES                                                                                      \
    "document|stylesheet|image|media|font|script|texttrack|xhr|fetch|prefetch|eventsource|"        \
    "manifest|signedexchange|ping|cspviolationreport|preflight|other"

static const struct schema script_tag[] = {
    TEXT("content"), TEXT("url"), TEXT("type"), TEXT("id"), {0}};
static const struct schema style_tag[] = {TEXT("content"), TEXT("url"), {0}};
static const struct schema credentials[] = {
    TEXT("username", NEEDED), TEXT("password", NEEDED), {0}};
static const struct schema element[] = {
    TEXT("selector", NEEDED), TIME("timeout", BROWSERLESS), {0}};
static const struct schema event[] = {TEXT("event", NEEDED), TIME("timeout"), {0}};

static const struct schema function[] = {
    TEXT("fn", NEEDED), {"polling", SCHEMA_SCALAR}, TIME("timeout"), {0}};

static const struct schema selector[] = {
    TEXT("selector", NEEDED), BOOL("hidden"), BOOL("visible"), TIME("timeout"), {0}};

static const struct schema cookie[] = {TEXT("name", NEEDED),
                                       TEXT("value", NEEDED),
                                       TEXT("url"),
                                       TEXT("domain"),
                                       TEXT("path"),
                                       BOOL("secure"),
                                       BOOL("httpOnly"),
                                       TEXT("partitionKey"),
                                       TEXT("sameSite", .words = "Strict|Lax|None"),
                                       TEXT("priority", .words = "Low|Medium|High"),
                                       TEXT("sourceScheme", .words = "Unset|NonSecure|Secure"),
                                       {"sourcePort", SCHEMA_INTEGER, -1, 65535},
                                       {"expires", SCHEMA_NUMBER, -1, 1e13},
                                       {"sameParty", SCHEMA_FALSE},
                                       {0}};

static const struct schema navigation[] = {
    TEXT("referer"),
    TEXT("referrerPolicy"),
    TIME("timeout"),
    TEXT("waitUntil", .words = "load|domcontentloaded|networkidle0|networkidle2",
         .count = SCHEMA_ONE_OR_LIST),
    {0}};

static const struct schema viewport[] = {{"width", SCHEMA_INTEGER, 1, 8192, NEEDED},
                                         {"height", SCHEMA_INTEGER, 1, 8192, NEEDED},
                                         {"deviceScaleFactor", SCHEMA_NUMBER, 0, 4},
                                         BOOL("hasTouch"),
                                         BOOL("isLandscape"),
                                         BOOL("isMobile"),
                                         {0}};

static const struct schema clip[] = {
    {"x", SCHEMA_NUMBER, 0, 1e7, NEEDED},     {"y", SCHEMA_NUMBER, 0, 1e7, NEEDED},
    {"width", SCHEMA_NUMBER, 1, 1e7, NEEDED}, {"height", SCHEMA_NUMBER, 1, 1e7, NEEDED},
    {"scale", SCHEMA_NUMBER, 0.1, 4},         {0}};

static const struct schema picture[] = {TEXT("type", .words = "png|jpeg|webp"),
                                        TEXT("encoding", .words = "binary|base64"),
                                        {"quality", SCHEMA_INTEGER, 0, 100},
                                        OBJECT("clip", clip),
                                        BOOL("fullPage"),
                                        BOOL("omitBackground"),
                                        BOOL("captureBeyondViewport"),
                                        BOOL("optimizeForSpeed"),
                                        {"fromSurface", SCHEMA_TRUE},
                                        {0}};

static const struct schema margin[] = {{"top", SCHEMA_SCALAR},
                                       {"right", SCHEMA_SCALAR},
                                       {"bottom", SCHEMA_SCALAR},
                                       {"left", SCHEMA_SCALAR},
                                       {0}};

static const struct schema paper[] = {TEXT("format"),
                                      {"width", SCHEMA_SCALAR},
                                      {"height", SCHEMA_SCALAR},
                                      OBJECT("margin", margin),
                                      BOOL("landscape"),
                                      BOOL("preferCSSPageSize"),
                                      {"scale", SCHEMA_NUMBER, 0.1, 2},
                                      TEXT("pageRanges"),
                                      BOOL("displayHeaderFooter"),
                                      TEXT("headerTemplate"),
                                      TEXT("footerTemplate"),
                                      BOOL("printBackground"),
                                      BOOL("omitBackground"),
                                      BOOL("outline"),
                                      BOOL("tagged"),
                                      TIME("timeout"),
                                      BOOL("waitForFonts", BROWSERLESS),
                                      BOOL("fullPage", BROWSERLESS),
                                      {0}};

static const struct schema response[] = {TEXT("body"),
                                         TEXT("contentType"),
                                         {"headers", SCHEMA_TEXTS},
                                         {"status", SCHEMA_INTEGER, 100, 599},
                                         {0}};

static const struct schema interceptor[] = {
    TEXT("pattern", NEEDED), OBJECT("response", response, NEEDED), {0}};

const struct schema capture_schema[] = {
    TEXT("url"),
    TEXT("html"),
    TEXT("userAgent"),
    TEXT("emulateMediaType", .words = "screen|print"),
    BOOL("setJavaScriptEnabled"),
    BOOL("bestAttempt"),
    {"setExtraHTTPHeaders", SCHEMA_TEXTS},
    OBJECT("authenticate", credentials),
    OBJECT("cookies", cookie, LIST),
    OBJECT("viewport", viewport),
    OBJECT("gotoOptions", navigation),
    OBJECT("addScriptTag", script_tag, LIST),
    OBJECT("addStyleTag", style_tag, LIST),

    TEXT("rejectRequestPattern", LIST),
    TEXT("rejectResourceTypes", .words = TYPES, LIST),
    TEXT("allowRequestPattern", LIST, CLOUDFLARE),
    TEXT("allowResourceTypes", .words = TYPES "|websocket", LIST, CLOUDFLARE),
    OBJECT("requestInterceptors", interceptor, LIST, BROWSERLESS),

    TIME("waitForTimeout"),
    TIME("actionTimeout", CLOUDFLARE),
    OBJECT("waitForSelector", selector),
    OBJECT("waitForFunction", function, BROWSERLESS),
    OBJECT("waitForEvent", event, BROWSERLESS),

    OBJECT("screenshotOptions", picture, .routes = ON(SCREENSHOT) | ON(SNAPSHOT), CLOUDFLARE),
    OBJECT("options", picture, .routes = ON(SCREENSHOT), BROWSERLESS),
    TEXT("selector", .routes = ON(SCREENSHOT)),
    BOOL("scrollPage", .routes = ON(SCREENSHOT)),
    OBJECT("pdfOptions", paper, .routes = ON(PDF), CLOUDFLARE),
    OBJECT("options", paper, .routes = ON(PDF), BROWSERLESS),
    BOOL("visibleLinksOnly", .routes = ON(LINKS)),
    BOOL("excludeExternalLinks", .routes = ON(LINKS)),
    OBJECT("elements", element, LIST, NEEDED, .routes = ON(SCRAPE)),
    TEXT("formats", .words = "content|screenshot|markdown|accessibilityTree", LIST,
         .routes = ON(SNAPSHOT)),
    BOOL("interestingOnly", .routes = ON(TREE)),
    TEXT("root", .routes = ON(TREE)),
    {0}};
