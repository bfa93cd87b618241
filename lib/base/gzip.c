#include "base/gzip.h"

#include "base/file.h"
#include "base/wait.h"

#include <sys/mman.h>

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = 15 + 16 };

int gzip_read(const char *path, size_t limit, struct buf *into)
{
    gzFile file = gzopen(path, "rbe");
    char block[64 * KIB];
    int got, problem;

    if (!file)
        return fail(ERROR_INPUT, "%s", strerror(errno));
    while (into->length <= limit && (got = gzread(file, block, sizeof block)) > 0)
        buf_add(into, block, (size_t)got);
    gzerror(file, &problem);
    gzclose(file);
    if (problem)
        return fail(ERROR_INPUT, "%s",
                    problem == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short");
    return into->length > limit
               ? fail(ERROR_INPUT, "it holds more than %zu MiB; split it", limit / MIB)
               : 0;
}

int gzip_unpack(const struct buf *packed, size_t limit, struct buf *into)
{
    AUTO_CLOSE int fd = memfd_create("gzip", MFD_CLOEXEC);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);

    if (fd < 0 || write_all(fd, packed->data, packed->length, NO_DEADLINE) < 0)
        return fail_errno("cannot unpack it");
    return gzip_read(path, limit, into);
}

int gzip_pack(const void *bytes, size_t length, struct buf *into)
{
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)length};

    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return fail(ERROR_SYSTEM, "zlib cannot compress it");
    stream.avail_out = (uInt)deflateBound(&stream, length);
    stream.next_out = (Bytef *)buf_reserve(into, stream.avail_out);
    int state = deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    buf_commit(into, state == Z_STREAM_END ? stream.total_out : 0);
    return state == Z_STREAM_END ? 0 : fail(ERROR_SYSTEM, "zlib cannot compress it");
}

int gzip_replace(const char *path, const void *bytes, size_t length)
{
    AUTO_BUF struct buf packed = {0};

    if (gzip_pack(bytes, length, &packed) < 0)
        return fail_context("%s", path);
    return file_replace(AT_FDCWD, path, packed.data, packed.length, 0666);
}
