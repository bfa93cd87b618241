/* SHA-256, as lower-case hex that the caller frees. */
#pragma once

#include <stddef.h>

char *digest_text(const char *text);
char *digest_bytes(const void *bytes, size_t length);
char *digest_file(int dir, const char *path); /* NULL on failure */
