#include "base/digest.h"

#include "base/scope.h"

#include <sha2.h>

char *digest_small(const void *bytes, size_t length)
{
    return SHA256Data(bytes, length, xalloc(SHA256_DIGEST_STRING_LENGTH));
}

char *digest_text(const char *text)
{
    return digest_small(text, strlen(text));
}
