#include "tab/mhtml.h"
#include "base/text.h"
#include "tab/mhtml_site.h"
#include "tap.h"

static const char *const pieces[] = {
    "",   "\r\n",   "\n", "=",  "=3D",  "--",        "--b",   "--b--",  "<",          "<a ",
    ">",  "<style", "</", "\"", "'",    "url(",      " src=", "&quot;", " srcset=\"", "&amp;",
    ", ", "x.png",  "//", "#",  "\xff", "<!doctype", "cid:",  " "};

/* It may add a letter to `body`, so that no soft line break comes before a boundary. */
static void add_encoded(struct buf *file, struct buf *body, const char *end)
{
    AUTO_FREE char *digits = base64_encode(buf_text(body), body->length);

    if (pick(2)) {
        buf_printf(file, "content-transfer-encoding: BASE64%s%s", end, end);
        for (size_t at = 0; at < strlen(digits); at += 8)
            buf_printf(file, "%.8s%s", digits + at, end);
        return;
    }
    buf_printf(file, "Content-Transfer-Encoding: quoted-printable%s%s", end, end);
    for (size_t i = 0; i < body->length; i++) {
        unsigned char byte = (unsigned char)body->data[i];
        buf_printf(file, byte > '=' && byte < 127 ? "%c" : "=%02X", byte);
        buf_printf(file, "%s%s", i % 9 ? "" : "=", i % 9 ? "" : end);
    }
    buf_printf(file, "=41%s", end);
    buf_add_text(body, "A");
}

static void make_file(struct buf *file, struct buf bodies[3])
{
    const char *end = pick(2) ? "\r\n" : "\n";

    buf_printf(file, "Content-Type: multipart/related;%s\tboundary=%s%s%s", end,
               pick(2) ? "b" : "\"b\"", end, end);
    for (int i = 0; i < 3; i++) {
        add_noise(&bodies[i], pieces, 30);
        buf_printf(file, "--b%sContent-Type: text/%s%sContent-Location: http://a.test/%s%s", end,
                   i ? "css" : "html", end, i ? "x.png" : "", end);
        add_encoded(file, &bodies[i], end);
    }
    buf_printf(file, "--b--%s", end);
}

static bool any_parts_come_back(void)
{
    AUTO_BUF struct buf file = {0};
    struct buf bodies[3] = {0};
    struct mhtml archive = {0};

    make_file(&file, bodies);
    bool same = mhtml_read(&file, &archive) == 0 && archive.count == 3;
    for (int i = 0; i < 3; i++) {
        same = same && archive.parts[i].body.length == bodies[i].length &&
               !memcmp(archive.parts[i].body.data, buf_text(&bodies[i]), bodies[i].length);
        buf_free(&bodies[i]);
    }
    mhtml_free(&archive);
    return same;
}

static bool damage_is_served_or_refused(void)
{
    AUTO_BUF struct buf file = {0}, served = {0};
    struct buf bodies[3] = {0};

    make_file(&file, bodies);
    for (size_t left = pick(3); left; left--)
        file.data[pick(file.length)] = *pieces[pick(COUNT(pieces))];
    struct mhtml_site *site = mhtml_site_open(&file, "/");
    bool sound = site ? mhtml_site_read(site, 0, &served) != NULL : error_code() == ERROR_INPUT;
    for (size_t i = 0; i < 3; i++) {
        if (site)
            mhtml_site_read(site, i, &served);
        buf_free(&bodies[i]);
    }
    mhtml_site_close(site);
    return sound;
}

static void references(void)
{
    AUTO_BUF struct buf file = {0}, page = {0}, sheet = {0};

    buf_add_text(
        &file, "Content-Type: multipart/related; boundary=b\n\n"
               "--b\nContent-Type: text/html\nContent-Location: http://a.test/d/\n\n"
               "<!DOCTYPE html><link href=\"cid:s\"><a href=\"/(p).png\"><img src=\"/(p).png\" "
               "srcset=\"none.png 1x, //a.test/(p).png 2x\"> src=/(p).png\n"
               "--b\nContent-Type: text/css\nContent-ID: <s>\n\nb{a:url(\"../(p).png#f\")}\n"
               "--b\nContent-Type: image/png\nContent-Location: http://a.test/(p).png\n\n\n--b--");
    struct mhtml_site *site = mhtml_site_open(&file, "/part/");
    mhtml_site_read(site, 0, &page);
    mhtml_site_read(site, 1, &sheet);
    is(page.data,
       "<!DOCTYPE html><meta http-equiv=Content-Security-Policy content=\"script-src 'none'\">"
       "<link href=\"/part/1\"><a href=\"/(p).png\"><img src=\"/part/2\" srcset=\"none.png 1x, "
       "/part/2 2x\"> src=/(p).png",
       "what a page loads is turned to its parts, and its links and text are not");
    is(sheet.data, "b{a:url(\"/part/2#f\")}", "so is what a style sheet loads");
    AUTO_FREE char *source = mhtml_site_source(site, 2);
    is(source, "http://a.test/%28p%29.png", "a part's source cannot end a link");
    mhtml_site_close(site);
}

int main(void)
{
    references();
    for_all(2000, any_parts_come_back,
            "any parts come back, in either encoding and with any line ends");
    for_all(5000, damage_is_served_or_refused, "a damaged file is served or refused");
    return tap_done();
}
