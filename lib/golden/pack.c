#include "golden/pack.h"

#include "base/digest.h"
#include "base/home.h"
#include "base/sparse.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "golden/fetch.h"

#include <stdio.h>
#include <zlib.h>

#define HEX "0123456789abcdef"
#define SIZE_MAX_BYTES 0x1p40

static cJSON *write_chunk(const char *bytes, size_t length, int to)
{
    if (all_zero(bytes, length))
        return cJSON_CreateNull();
    uLongf packed_length = compressBound(length);
    AUTO_FREE Bytef *packed = xrealloc(NULL, packed_length);
    AUTO_FREE char *sum = digest_bytes(bytes, length);

    if (compress2(packed, &packed_length, (const Bytef *)bytes, length, Z_BEST_SPEED) != Z_OK)
        abort();
    if (write_all(to, packed, packed_length, NO_DEADLINE) < 0)
        return NULL;
    return json_make("[%s,%d]", sum, (int)packed_length);
}

static int write_chunks(int from, int to, cJSON *entry)
{
    AUTO_FREE char *bytes = xalloc(PACK_CHUNK);
    size_t size = 0;

    for (ssize_t got; (got = read(from, bytes, PACK_CHUNK)) != 0; size += (size_t)got) {
        cJSON *chunk = got < 0 ? NULL : write_chunk(bytes, (size_t)got, to);
        if (!chunk)
            return -1;
        cJSON_AddItemToArray(json_get(entry, "chunks"), chunk);
    }
    json_set_number(entry, "size", (double)size);
    return fsync(to);
}

/* A pack is named for its contents, so a new export leaves earlier lazy imports working. */
cJSON *pack_write(int dir, const char *file, int out)
{
    AUTO_JSON cJSON *entry = json_make("{'pack':null,'size':0,'chunks':[]}");
    AUTO_FREE char *draft = xformat(".%s.%d", file, getpid());
    AUTO_CLOSE int from = openat(dir, file, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int to = openat(out, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    if (from >= 0 && to >= 0 && write_chunks(from, to, entry) == 0) {
        AUTO_FREE char *contents = json_print(entry);
        AUTO_FREE char *sum = digest_text(contents);
        AUTO_FREE char *name = xformat("%s-%.32s.pack", file, sum);
        json_set_string(entry, "pack", name);
        if (renameat(out, draft, out, name) == 0)
            return TAKE(entry);
    }
    error_set_errno("cannot export %s", file);
    unlinkat(out, draft, 0);
    return NULL;
}

static bool read_chunk(const cJSON *item, struct chunk *chunk)
{
    const char *sum = cJSON_GetStringValue(cJSON_GetArrayItem(item, 0));
    double length = cJSON_GetNumberValue(cJSON_GetArrayItem(item, 1));

    if (!sum || strlen(sum) != 64 || sum[strspn(sum, HEX)] ||
        !(length >= 1 && length <= 2 * PACK_CHUNK))
        return cJSON_IsNull(item);
    memcpy(chunk->sha256, sum, sizeof chunk->sha256);
    chunk->length = (size_t)length;
    return true;
}

struct pack *pack_open(const cJSON *entry, const char *base)
{
    const char *name = json_string(entry, "pack", "");
    double size = json_number(entry, "size", -1);
    const cJSON *chunks = json_get(entry, "chunks"), *item;
    struct pack *pack = xalloc(sizeof *pack);
    bool good = size >= 0 && size <= SIZE_MAX_BYTES && golden_check_name(name) == 0;
    size_t index = 0, offset = 0;

    pack->url = xformat("%s/%s", base, name);
    pack->size = good ? (size_t)size : 0;
    pack->count = (pack->size + PACK_CHUNK - 1) / PACK_CHUNK;
    pack->chunks = xalloc(pack->count * sizeof *pack->chunks);
    good = good && cJSON_IsArray(chunks) && (size_t)cJSON_GetArraySize(chunks) == pack->count;
    cJSON_ArrayForEach (item, chunks) {
        good = good && read_chunk(item, &pack->chunks[index]);
        if (!good)
            break;
        pack->chunks[index].offset = offset;
        offset += pack->chunks[index++].length;
    }
    if (good)
        return pack;
    pack_free(pack);
    error_set(ERROR_FETCH, "the index is malformed");
    return NULL;
}

struct pack *pack_open_lazy(const struct golden *golden)
{
    AUTO_JSON cJSON *remote = json_load(golden->dir, GOLDEN_REMOTE);
    return remote ? pack_open(json_get(remote, "memory"), json_string(remote, "url", "")) : NULL;
}

void pack_free(struct pack *pack)
{
    if (pack) {
        free(pack->url);
        free(pack->chunks);
    }
    free(pack);
}

static int unpack(const struct pack *pack, size_t index, const char *packed, size_t length,
                  struct buf *into)
{
    size_t expected = MIN(PACK_CHUNK, pack->size - index * PACK_CHUNK);
    AUTO_FREE Bytef *bytes = xrealloc(NULL, expected);
    uLongf got = expected;
    bool whole = uncompress(bytes, &got, (const Bytef *)packed, length) == Z_OK && got == expected;
    AUTO_FREE char *sum = whole ? digest_bytes(bytes, expected) : NULL;

    if (!sum || strcmp(sum, pack->chunks[index].sha256) != 0)
        return fail(ERROR_FETCH, "chunk %zu does not match its hash", index);
    buf_add(into, bytes, expected);
    return 0;
}

static int give_up(const struct pack *pack)
{
    AUTO_FREE char *shown = url_without_password(pack->url);
    return fail_context("cannot fetch %s in %d tries", shown, FETCH_TRIES);
}

int pack_fetch(const struct pack *pack, size_t index, struct buf *into)
{
    const struct chunk *chunk = &pack->chunks[index];
    AUTO_BUF struct buf packed = {0};

    if (!chunk->length)
        return 0;
    AUTO_CLOSE int cache = home_open("chunks");
    if (file_read(cache, chunk->sha256, 2 * PACK_CHUNK, &packed) == 0 &&
        unpack(pack, index, packed.data, packed.length, into) == 0)
        return 0;
    for (int try = 0; try < FETCH_TRIES; try++) {
        buf_free(&packed);
        if (fetch(pack->url, chunk->offset, chunk->length, fetch_to_buf, &packed) == 0 &&
            unpack(pack, index, buf_text(&packed), packed.length, into) == 0) {
            file_replace(cache, chunk->sha256, packed.data, packed.length, 0600);
            return 0;
        }
    }
    return give_up(pack);
}

struct download {
    const struct pack *pack;
    int to;
    size_t next;
    struct buf pending;
};

static int take_bytes(void *context, const char *bytes, size_t length)
{
    struct download *download = context;
    const struct pack *pack = download->pack;

    buf_add(&download->pending, bytes, length);
    for (; download->next < pack->count; download->next++) {
        size_t needed = pack->chunks[download->next].length;
        AUTO_BUF struct buf plain = {0};
        if (download->pending.length < needed)
            return 0;
        if ((needed && unpack(pack, download->next, download->pending.data, needed, &plain) < 0) ||
            sparse_scan(plain.data, plain.length, download->next * PACK_CHUNK, sparse_write,
                        &download->to) < 0)
            return -1;
        buf_drop(&download->pending, needed);
    }
    return download->pending.length ? fail(ERROR_FETCH, "the server sent too much") : 0;
}

int pack_download(const struct pack *pack, int to)
{
    if (ftruncate(to, (off_t)pack->size) < 0)
        return fail_errno("write");
    for (int try = 0; try < FETCH_TRIES; try++) {
        struct download download = {pack, to, 0, {0}};
        int result = fetch(pack->url, 0, 0, take_bytes, &download);
        if (result == 0 && take_bytes(&download, "", 0) == 0 && download.next < pack->count)
            result = fail(ERROR_FETCH, "the server sent too little");
        buf_free(&download.pending);
        if (result == 0)
            return 0;
    }
    return give_up(pack);
}
