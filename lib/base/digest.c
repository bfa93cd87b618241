#include "base/digest.h"

#include "base/scope.h"

#include <sha2.h>

char *digest_text(const char *text)
{
    return SHA256Data((const uint8_t *)text, strlen(text), xalloc(SHA256_DIGEST_STRING_LENGTH));
}
