#include "replay/compare.h"

#define FNV_START 0xcbf29ce484222325U
#define FNV_PRIME 0x100000001b3U

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool separates(char byte)
{
    return (unsigned char)byte <= ' ' || byte == '<' || byte == '>';
}

/* A hash for each token together with the one before it, sorted. The caller frees them. */
static uint64_t *pairs_of(const struct buf *dom, size_t *count)
{
    uint64_t *pairs = xalloc((dom->length / 2 + 1) * sizeof *pairs), before = 0;

    *count = 0;
    for (size_t at = 0; at < dom->length; at++) {
        uint64_t token = FNV_START;
        if (separates(dom->data[at]))
            continue;
        for (; at < dom->length && !separates(dom->data[at]); at++)
            token = (token ^ (unsigned char)dom->data[at]) * FNV_PRIME;
        pairs[(*count)++] = before * FNV_PRIME + token;
        before = token;
    }
    qsort(pairs, *count, sizeof *pairs, by_value);
    return pairs;
}

double dom_similarity(const struct buf *one, const struct buf *other)
{
    size_t left_count, right_count, shared = 0;
    AUTO_FREE uint64_t *left = pairs_of(one, &left_count);
    AUTO_FREE uint64_t *right = pairs_of(other, &right_count);

    for (size_t i = 0, j = 0; i < left_count && j < right_count;) {
        int order = by_value(&left[i], &right[j]);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return left_count + right_count ? 2 * (double)shared / (double)(left_count + right_count) : 1;
}

bool is_faithful(double similarity, double changed)
{
    return similarity >= DOM_SIMILARITY_LEAST && changed < PIXELS_CHANGED_LIMIT;
}
