#include "api/launch.h"

#include "base/text.h"

static bool is_one_of(const char *word, const char *words)
{
    AUTO_FREE char *marked = xformat(" %.*s ", (int)strcspn(word, "="), word);
    return strstr(words, marked);
}

static bool is_harmless_flag(const char *flag)
{
    return is_one_of(
        flag,
        " --no-sandbox --disable-setuid-sandbox --disable-dev-shm-usage --disable-gpu --headless "
        "--no-first-run --no-default-browser-check --no-zygote --single-process --mute-audio "
        "--disable-extensions --disable-sync --disable-background-networking --hide-scrollbars ");
}

static bool is_harmless(const cJSON *option)
{
    const cJSON *each;

    if (is_one_of(option->string,
                  " headless dumpio devtools slowMo waitForInitialPage protocolTimeout timeout "))
        return true;
    if (is_one_of(option->string, " blockAds stealth ignoreHTTPSErrors acceptInsecureCerts "
                                  "ignoreDefaultArgs defaultViewport "))
        return cJSON_IsFalse(option) || cJSON_IsNull(option) ||
               !strcmp(cJSON_GetStringValue(option) ?: "", "false");
    cJSON_ArrayForEach (each, option)
        if (!is_harmless_flag(cJSON_GetStringValue(each) ?: "?"))
            return false;
    return !strcmp(option->string, "args") && cJSON_IsArray(option);
}

/* It is JSON, perhaps in base64. */
static int check_launch(const char *given)
{
    AUTO_BUF struct buf text = {0};
    const cJSON *option;

    if (*given == '{' || base64_decode(given, &text) < 0) {
        buf_free(&text);
        for (const char *at = given; *at; at++) /* a form writes a space as a plus */
            buf_add(&text, *at == '+' ? " " : at, 1);
    }
    AUTO_JSON cJSON *launch = json_parse(buf_text(&text), text.length);
    if (!cJSON_IsObject(launch))
        return fail(ERROR_INPUT, "launch must be a JSON object");
    cJSON_ArrayForEach (option, launch)
        if (!is_harmless(option))
            return fail(
                ERROR_INPUT,
                "a clone's browser is running already, so launch cannot give it this %.100s",
                option->string);
    return 0;
}

static int read_timeout(const char *text, double *ms)
{
    char *end;

    *ms = strtod(text, &end);
    return *end || !(*ms > 0) ? fail(ERROR_INPUT, "timeout must be a number of milliseconds") : 0;
}

int launch_take_query(cJSON *query, double *timeout_ms)
{
    for (cJSON *next = query->child, *each; (each = next);) {
        bool is_launch = !strcmp(each->string, "launch"),
             is_timeout = !strcmp(each->string, "timeout");
        next = each->next;
        if ((is_launch && check_launch(each->valuestring) < 0) ||
            (is_timeout && read_timeout(each->valuestring, timeout_ms) < 0))
            return -1;
        if (is_launch || !strcmp(each->string, "trackingId") || is_harmless(each) ||
            is_harmless_flag(each->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(query, each));
    }
    return 0;
}
