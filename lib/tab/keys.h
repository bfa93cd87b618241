/* Keys of a US keyboard, as the parameters of Input.dispatchKeyEvent. The caller owns them. */
#pragma once

#include "base/json.h"

/* "Enter", "a" or "Control+Shift+a"; or NULL, with ERROR_USAGE. */
cJSON *key_named(const char *name);

/* The key that types one character, which is `size` bytes of UTF-8. */
cJSON *key_typing(const char *character, size_t size);
