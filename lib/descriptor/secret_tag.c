#include "descriptor/secret_tag.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/home.h"
#include "base/text.h"

enum { KEY_BYTES = 32, TAG_DIGITS = 16 };

/* A link is made whole or not at all, so runs that start together agree on one key. */
static char *load_key(void)
{
    AUTO_CLOSE int folder = home_open("keys");
    char *key = random_hex(KEY_BYTES);

    if (symlinkat(key, folder, "names") < 0 && errno == EEXIST &&
        readlinkat(folder, "names", key, strlen(key)) < 0)
        error_set_errno("cannot read the key for names");
    return key;
}

char *secret_tag_of(const char *secrets)
{
    static char *key;

    key = key ?: load_key();
    AUTO_FREE char *inner = digest_text(secrets);
    AUTO_FREE char *keyed = xformat("%s%s", key, inner);
    AUTO_FREE char *outer = digest_text(keyed);
    return xstrndup(outer, TAG_DIGITS);
}
