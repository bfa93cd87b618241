/* Nettle is as fast as OpenSSL, which would take longer to load than a request takes to start. */
#include "base/digest.h"

#include "base/file.h"
#include "base/text.h"

#include <nettle/sha2.h>

static char *finish(struct sha256_ctx *state)
{
    uint8_t sum[SHA256_DIGEST_SIZE];

    sha256_digest(state, sizeof sum, sum);
    return hex_encode(sum, sizeof sum);
}

char *digest_bytes(const void *bytes, size_t length)
{
    struct sha256_ctx state;

    sha256_init(&state);
    sha256_update(&state, length, length ? bytes : "");
    return finish(&state);
}

char *digest_text(const char *text)
{
    return digest_bytes(text, strlen(text));
}

char *digest_file(int dir, const char *path)
{
    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf block = {0};
    struct sha256_ctx state;
    ssize_t got = -1;

    sha256_init(&state);
    for (; fd >= 0 && (got = buf_read(&block, fd)) > 0; buf_drop(&block, block.length))
        sha256_update(&state, block.length, (const uint8_t *)block.data);
    if (got < 0)
        error_set_errno("cannot read %s", path);
    return got < 0 ? NULL : finish(&state);
}
