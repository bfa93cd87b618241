/* SHA-256, as lower-case hex that the caller frees. */
#pragma once

#include <stddef.h>

/* For names, keys and captures. These spare a program OpenSSL's start-up. */
char *digest_text(const char *text);
char *digest_small(const void *bytes, size_t length);

/* For bulk, through OpenSSL. digest_file() gives NULL on failure. */
char *digest_bytes(const void *bytes, size_t length);
char *digest_file(int dir, const char *path);
