#include "tab/keys.h"

#include "base/text.h"

#include <ctype.h>

enum { SHIFT = 8 };

static const struct {
    const char *name;
    int code;
    const char *text;
} keys[] = {{"Enter", 13, "\r"}, {"Space", 32, " "}, {"Tab", 9},        {"Escape", 27},
            {"Backspace", 8},    {"Delete", 46},     {"PageUp", 33},    {"PageDown", 34},
            {"End", 35},         {"Home", 36},       {"ArrowLeft", 37}, {"ArrowUp", 38},
            {"ArrowRight", 39},  {"ArrowDown", 40}};

static cJSON *describe(const char *key, const char *code, int number, const char *text)
{
    return json_make("{'key':%s,'code':%s,'windowsVirtualKeyCode':%d,'text':%s}", key, code, number,
                     text ?: "");
}

cJSON *key_typing(const char *character, size_t size)
{
    AUTO_FREE char *text = xstrndup(character, size);
    int upper = size == 1 ? toupper((unsigned char)*text) : 0;
    AUTO_FREE char *code =
        isalnum(upper) ? xformat("%s%c", isdigit(upper) ? "Digit" : "Key", upper) : xstrdup("");

    return describe(text, code, isalnum(upper) || upper == ' ' ? upper : 0, text);
}

static cJSON *plain_key(const char *name)
{
    for (size_t i = 0; i < COUNT(keys); i++)
        if (!strcasecmp(name, keys[i].name))
            return describe(keys[i].code == ' ' ? " " : keys[i].name, keys[i].name, keys[i].code,
                            keys[i].text);
    if (*name && utf8_decode(name, strlen(name), NULL) == strlen(name))
        return key_typing(name, strlen(name));
    error_set(ERROR_USAGE,
              "a key is one character, or Enter, Tab, Space, Escape, Backspace, Delete, "
              "Home, End, PageUp, PageDown, or an arrow such as ArrowDown");
    return NULL;
}

cJSON *key_named(const char *name)
{
    static const char *const modifiers[] = {"Alt+", "Control+", "Meta+", "Shift+"};
    int held = 0;

    for (size_t i = 0; i < COUNT(modifiers);) {
        bool found = !strncasecmp(name, modifiers[i], strlen(modifiers[i]));
        held |= found << i;
        name += found ? strlen(modifiers[i]) : 0;
        i = found ? 0 : i + 1;
    }
    cJSON *key = plain_key(name);
    if (key)
        json_set_number(key, "modifiers", held);
    if (key && held & ~SHIFT)
        json_set_string(key, "text", "");
    return key;
}
