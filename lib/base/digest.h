/* SHA-256, as lower-case hex that the caller frees. */
#pragma once

#include <stddef.h>

/* For names and keys. It spares a program OpenSSL's start-up. */
char *digest_text(const char *text);

/* For bulk, through OpenSSL. digest_file() gives NULL on failure. */
char *digest_bytes(const void *bytes, size_t length);
char *digest_file(int dir, const char *path);
