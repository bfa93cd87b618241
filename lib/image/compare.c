#include "image/compare.h"

#include "image/jpeg.h"
#include "image/noise.h"
#include "image/png.h"

enum { GREY_STEP = 16, ROWS_HELD = 2 * CELL };

/*
 * A mask is as wide as the text under it, so its edge moves. A JPEG blurs that edge over a few
 * pixels, and leaves ripples in the rest of its cell.
 */
enum { MASK_BLUR = 3, MASK_RIPPLE = 64, MASK_TOLERANCE = 12 };
static const unsigned char mask_colour[3] = {209, 46, 209}; /* as lib/shot/js/mask.js paints */

enum mark { MARK_NONE, MARK_NEAR, MARK_CHANGED };

struct picture {
    struct row_reader *reader;
    unsigned char *rows; /* the last ROWS_HELD, laid over white */
    size_t count;        /* of rows that have been read */
};

struct comparison {
    struct picture before, now;
    bool has_masks;
    struct noise noise;
    size_t width, height;               /* of the two together */
    size_t shared_width, shared_height; /* of what both have */
    unsigned char *marks;               /* for one band of CELL rows */
    size_t changed;
    struct difference found;
    size_t drawn; /* rows of the marked picture */
    unsigned char *row;
};

#define AUTO_COMPARISON __attribute__((cleanup(comparison_free)))

static int picture_open(struct picture *picture, const struct buf *file)
{
    picture->reader =
        file->length && *file->data == '\xff' ? jpeg_open_rows(file) : png_open_rows(file);
    if (!picture->reader)
        return -1;
    if (picture->reader->width > ROWS_WIDTH_MAX || picture->reader->height > IMAGE_SIDE_MAX)
        return fail(ERROR_TOO_LARGE, "the picture is larger than %d by %d pixels", ROWS_WIDTH_MAX,
                    IMAGE_SIDE_MAX);
    picture->rows = xalloc(ROWS_HELD * picture->reader->width * 4);
    return 0;
}

static bool has_pixel(const struct picture *picture, size_t x, size_t y)
{
    return x < picture->reader->width && y < picture->reader->height;
}

static unsigned char *pixel_at(const struct picture *picture, size_t x, size_t y)
{
    return picture->rows + (y % ROWS_HELD * picture->reader->width + x) * 4;
}

static int read_until(struct picture *picture, size_t count)
{
    for (; picture->count < MIN(count, picture->reader->height); picture->count++) {
        unsigned char *row = pixel_at(picture, 0, picture->count);
        if (picture->reader->read(picture->reader, row) < 0)
            return -1;
        for (unsigned char *at = row; at < row + picture->reader->width * 4; at += 4)
            for (int i = 0; at[3] != 255 && i < 3; i++)
                at[i] = (unsigned char)(255 - (255 - at[i]) * at[3] / 255);
    }
    return 0;
}

static void comparison_free(struct comparison *self)
{
    struct picture *both[] = {&self->before, &self->now};

    for (size_t i = 0; i < COUNT(both); i++) {
        if (both[i]->reader)
            both[i]->reader->close(both[i]->reader);
        free(both[i]->rows);
    }
    free(self->marks);
    free(self->row);
}

static int comparison_open(struct comparison *self, struct picture_pair pair)
{
    if (picture_open(&self->before, pair.before) < 0 || picture_open(&self->now, pair.now) < 0)
        return -1;
    const struct row_reader *before = self->before.reader, *now = self->now.reader;
    self->has_masks = pair.has_masks;
    self->noise = noise_between(before, now);
    self->width = MAX(before->width, now->width);
    self->height = MAX(before->height, now->height);
    self->shared_width = MIN(before->width, now->width);
    self->shared_height = MIN(before->height, now->height);
    self->marks = xalloc(CELL * (self->width + CELL));
    self->found = (struct difference){{before->width, before->height}, {now->width, now->height}};
    return 0;
}

static unsigned char *mark_at(const struct comparison *self, size_t x, size_t y)
{
    return self->marks + y % CELL * (self->width + CELL) + x;
}

static bool pixel_differs(const unsigned char *a, const unsigned char *b, int step)
{
    int grey = 299 * abs(a[0] - b[0]) + 587 * abs(a[1] - b[1]) + 114 * abs(a[2] - b[2]);
    return grey >= step * 1000 || abs(a[3] - b[3]) >= step;
}

static bool is_mask(const struct picture *picture, size_t x, size_t y)
{
    if (!has_pixel(picture, x, y))
        return false;
    const unsigned char *pixel = pixel_at(picture, x, y);
    for (int i = 0; i < 3; i++)
        if (abs(pixel[i] - mask_colour[i]) > MASK_TOLERANCE)
            return false;
    return true;
}

static bool is_near_mask(const struct comparison *self, size_t left, size_t top, size_t side)
{
    for (size_t y = top - MIN(top, MASK_BLUR); y < top + side + MASK_BLUR; y++)
        for (size_t x = left - MIN(left, MASK_BLUR); x < left + side + MASK_BLUR; x++)
            if (is_mask(&self->before, x, y) || is_mask(&self->now, x, y))
                return true;
    return false;
}

/* Past a picture's edge, an encoder repeats the last pixel. */
static bool is_noise(const struct comparison *self, size_t left, size_t top)
{
    struct cell_gap gap;

    for (size_t down = 0; down < CELL; down++) {
        for (size_t across = 0; across < CELL; across++) {
            size_t x = MIN(left + across, self->shared_width - 1),
                   y = MIN(top + down, self->shared_height - 1);
            const unsigned char *a = pixel_at(&self->before, x, y), *b = pixel_at(&self->now, x, y);
            for (int i = 0; i < 3; i++)
                gap.at[down][across][i] = (short)(a[i] - b[i]);
        }
    }
    return noise_explains(&self->noise, &gap);
}

/* Whether all that both pictures have of this cell is the same, or as good as the same. */
static bool is_alike(const struct comparison *self, size_t left, size_t top)
{
    for (size_t y = top; left < self->shared_width && y < MIN(top + CELL, self->shared_height); y++)
        if (memcmp(pixel_at(&self->before, left, y), pixel_at(&self->now, left, y),
                   MIN(CELL, self->shared_width - left) * 4) != 0)
            return self->noise.is_possible && is_noise(self, left, top);
    return true;
}

static void note_change(struct comparison *self, size_t x, size_t y)
{
    struct difference *found = &self->found;

    *mark_at(self, x, y) = MARK_CHANGED;
    found->left = self->changed ? MIN(found->left, x) : x;
    found->top = self->changed ? MIN(found->top, y) : y;
    found->right = MAX(found->right, x + 1);
    found->bottom = MAX(found->bottom, y + 1);
    self->changed++;
}

static void compare_cell(struct comparison *self, size_t left, size_t top)
{
    size_t right = MIN(left + CELL, self->width), bottom = MIN(top + CELL, self->height);
    bool alike = is_alike(self, left, top);

    if (alike && right <= self->shared_width && bottom <= self->shared_height)
        return;
    bool masked = self->has_masks && is_near_mask(self, left, top, CELL);
    int step = masked && self->noise.is_possible ? MASK_RIPPLE : GREY_STEP;
    size_t changed = self->changed;
    for (size_t y = top; y < bottom; y++)
        for (size_t x = left; x < right; x++)
            if (x < self->shared_width && y < self->shared_height
                    ? !alike &&
                          pixel_differs(pixel_at(&self->before, x, y), pixel_at(&self->now, x, y),
                                        step) &&
                          !(masked && is_near_mask(self, x, y, 1))
                    : has_pixel(&self->before, x, y) || has_pixel(&self->now, x, y))
                note_change(self, x, y);
    for (size_t y = top; self->changed > changed && y < bottom; y++)
        for (size_t x = left; x < right; x++)
            *mark_at(self, x, y) = MAX(*mark_at(self, x, y), MARK_NEAR);
}

static int compare_band(struct comparison *self, size_t top)
{
    if (read_until(&self->before, top + CELL + MASK_BLUR) < 0 ||
        read_until(&self->now, top + CELL + MASK_BLUR) < 0)
        return -1;
    memset(self->marks, MARK_NONE, CELL * (self->width + CELL));
    for (size_t left = 0; left < self->width; left += CELL)
        compare_cell(self, left, top);
    return 0;
}

int pictures_compare(struct picture_pair pair, struct difference *difference)
{
    AUTO_COMPARISON struct comparison self = {0};

    if (comparison_open(&self, pair) < 0)
        return -1;
    for (size_t top = 0; top < self.height; top += CELL)
        if (compare_band(&self, top) < 0)
            return -1;
    *difference = self.found;
    size_t all = self.found.before.width * self.found.before.height +
                 self.found.now.width * self.found.now.height -
                 self.shared_width * self.shared_height;
    difference->share = (double)self.changed / (double)all;
    return 0;
}

/* Eight shades are enough to find one's way by, and they pack well. */
static const unsigned char *next_marked(void *context)
{
    struct comparison *self = context;
    size_t y = self->drawn++;

    if (y % CELL == 0 && compare_band(self, y) < 0)
        return NULL;
    for (size_t x = 0; x < self->width; x++) {
        int green = has_pixel(&self->now, x, y) ? pixel_at(&self->now, x, y)[1] : 255;
        unsigned char pale = (unsigned char)(255 - (255 - green) / 32 * 14);
        enum mark mark = *mark_at(self, x, y);
        self->row[x * 3] = mark == MARK_CHANGED ? 255 : pale;
        self->row[x * 3 + 1] = mark == MARK_CHANGED ? 0 : pale;
        self->row[x * 3 + 2] = mark == MARK_NONE ? pale : 0;
    }
    return self->row;
}

int pictures_mark(struct picture_pair pair, struct buf *file)
{
    AUTO_COMPARISON struct comparison self = {0};

    if (comparison_open(&self, pair) < 0)
        return -1;
    self.row = xalloc(self.width * 3);
    return png_codec.encode(self.width, self.height, 0, next_marked, &self, file);
}

int pictures_differ(const struct buf *one, const struct buf *other, double *changed)
{
    struct difference difference;

    if (pictures_compare((struct picture_pair){one, other}, &difference) < 0)
        return -1;
    *changed = difference.share;
    return 0;
}
