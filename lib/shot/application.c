#include "shot/application.h"

#include "base/embed.h"
#include "base/text.h"
#include "tab/script.h"

EMBED(index_html, "lib/shot/application/index.html");
EMBED(style_css, "lib/shot/application/style.css");
EMBED(main_js, "lib/shot/application/main.js");
EMBED(font_js, "lib/shot/application/font.js");
EMBED(icons_svg, "lib/shot/application/icons.svg");

/* A long script is compiled on another thread as it arrives. */
static char *long_script(void)
{
    struct buf text = {0};

    for (int i = 0; i < 500; i++)
        buf_printf(&text,
                   "(self.parts ||= {})['p%d'] = function (a, b) { var c = {n: %d, list: [a, b]}; "
                   "return /^x+/.test(a) ? c : null };\n",
                   i, i);
    return buf_take(&text);
}

static bool answer(void *context, const char *method, const cJSON *event)
{
    struct tab *tab = context;

    if (strcmp(method, "Fetch.requestPaused") != 0)
        return false;
    AUTO_FREE char *script = long_script();
    const char *const files[][3] = {{"style.css", "text/css", style_css},
                                    {"main.js", "text/javascript", main_js},
                                    {"font.js", "text/javascript", font_js},
                                    {"long.js", "text/javascript", script},
                                    {"icons.svg", "image/svg+xml", icons_svg},
                                    {"", "application/json", "[{\"name\":\"a\",\"price\":1.5}]"}};
    size_t i = 0;
    while (!ends_with(json_string(event, "params.request.url", ""), files[i][0]))
        i++;
    AUTO_FREE char *body = base64_encode(files[i][2], strlen(files[i][2]));
    tab_post(tab, "Fetch.fulfillRequest",
             json_make("{'requestId':%j,'responseCode':200,'body':%s,'responseHeaders':[{'name':'"
                       "Content-Type','value':%s},"
                       "{'name':'Cache-Control','value':'no-store'},{'name':'Access-Control-Allow-"
                       "Origin','value':'*'}]}",
                       json_get(event, "params.requestId"), body, files[i][1]));
    return true;
}

static int run(struct tab *tab)
{
    static const char ended[] = "new Promise(resolve => self.ended ? resolve() : "
                                "addEventListener('load', resolve)).then(() => self.ended)";

    tab_draw_all(tab);
    tab_post(tab, "Fetch.enable", NULL);
    AUTO_JSON cJSON *written =
        tab_call(tab, "Page.setDocumentContent",
                 json_make("{'frameId':%s,'html':%s}", tab_id(tab), index_html));
    if (!written || script_outcome(script_await(tab, script_send(tab, ended)), "the rehearsal") < 0)
        return -1;
    tab_post(tab, "Fetch.disable", NULL);
    AUTO_JSON cJSON *jpeg = json_make("{'format':'jpeg'}");
    AUTO_BUF struct buf picture = {0};
    return tab_picture(tab, jpeg, &picture);
}

int rehearse_application(struct tab *tab)
{
    tab_listen(tab, answer, tab);
    int result = run(tab);
    tab_stop_listening(tab, tab);
    return result;
}
