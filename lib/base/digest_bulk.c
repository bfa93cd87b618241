#include "base/digest.h"

#include "base/file.h"
#include "base/text.h"

#include <openssl/evp.h>

char *digest_bytes(const void *bytes, size_t length)
{
    unsigned char sum[32];

    if (!EVP_Digest(bytes, length, sum, NULL, EVP_sha256(), NULL))
        abort();
    return hex_encode(sum, sizeof sum);
}

char *digest_file(int dir, const char *path)
{
    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf block = {0};
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    unsigned char sum[32];
    ssize_t got = -1;

    if (!state || !EVP_DigestInit(state, EVP_sha256()))
        abort();
    for (; fd >= 0 && (got = buf_read(&block, fd)) > 0; buf_drop(&block, block.length))
        EVP_DigestUpdate(state, block.data, block.length);
    if (got < 0)
        error_set_errno("cannot read %s", path);
    EVP_DigestFinal(state, sum, NULL);
    EVP_MD_CTX_free(state);
    return got < 0 ? NULL : hex_encode(sum, sizeof sum);
}
