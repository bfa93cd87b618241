#include "replay/compare.h"

enum { GREY_STEP = 16 };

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

static bool pixel_differs(const unsigned char *a, const unsigned char *b)
{
    int grey = 299 * abs(a[0] - b[0]) + 587 * abs(a[1] - b[1]) + 114 * abs(a[2] - b[2]);
    return grey >= GREY_STEP * 1000;
}

/* A pixel that only one of them has counts as changed. */
double pixels_changed(const struct image *one, const struct image *other)
{
    size_t width = MIN(one->width, other->width), height = MIN(one->height, other->height);
    size_t all = one->width * one->height + other->width * other->height - width * height;
    size_t same = 0;

    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            same += !pixel_differs(one->pixels + (y * one->width + x) * 3,
                                   other->pixels + (y * other->width + x) * 3);
    return (double)(all - same) / (double)MAX(all, 1);
}

int pictures_differ(const struct buf *one, const struct buf *other, double *changed)
{
    AUTO_IMAGE struct image left = {0};
    AUTO_IMAGE struct image right = {0};

    if (png_codec.decode(one, SIZE_MAX, &left) < 0 || png_codec.decode(other, SIZE_MAX, &right) < 0)
        return -1;
    *changed = pixels_changed(&left, &right);
    return 0;
}

bool is_faithful(double similarity, double changed)
{
    return similarity >= DOM_SIMILARITY_LEAST && changed < PIXELS_CHANGED_LIMIT;
}
