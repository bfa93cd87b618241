#include "clone/view.h"

#include "base/digest.h"
#include "base/embed.h"
#include "base/text.h"
#include "clone/cdp_envelope.h"

EMBED(view_markup, "lib/clone/view/page.html");
EMBED(view_style, "lib/clone/view/page.css");
EMBED(view_script, "lib/clone/view/page.js");

enum { SECRET_DIGITS = 32 };

char *view_secret(const char *cdp)
{
    AUTO_FREE char *sum = digest_text(strrchr(cdp, '/') ?: cdp);
    return xstrndup(sum, SECRET_DIGITS);
}

char *view_page(struct buf *headers)
{
    AUTO_FREE char *nonce = random_hex(16);

    buf_printf(
        headers,
        "Content-Security-Policy: default-src 'none'; script-src 'nonce-%s'; "
        "style-src 'nonce-%s'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
        "Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n",
        nonce, nonce);
    return xformat("%s<style nonce=\"%s\">\n%s</style>\n<script nonce=\"%s\">\n%s</script>\n",
                   view_markup, nonce, view_style, nonce, view_script);
}

enum view_deed view_judge(const char *text)
{
    static const struct {
        const char *method;
        enum view_deed deed;
    } allowed[] = {{"Target.getTargets", VIEW_LOOKS},       {"Target.attachToTarget", VIEW_LOOKS},
                   {"Page.startScreencast", VIEW_LOOKS},    {"Page.stopScreencast", VIEW_LOOKS},
                   {"Page.screencastFrameAck", VIEW_LOOKS}, {"Input.dispatchMouseEvent", VIEW_ACTS},
                   {"Input.dispatchKeyEvent", VIEW_ACTS},   {"Input.insertText", VIEW_ACTS}};
    struct cdp_command command;

    if (cdp_command_read(text, &command) < 0)
        return VIEW_OVERSTEPS;
    for (size_t i = 0; i < COUNT(allowed); i++)
        if (!strcmp(command.method, allowed[i].method))
            return allowed[i].deed;
    return VIEW_OVERSTEPS;
}
