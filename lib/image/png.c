#include "image/png.h"

#include <png.h>

static void on_error(png_structp state, png_const_charp text)
{
    error_set(ERROR_PROTOCOL, "bad PNG: %s", text);
    png_longjmp(state, 1);
}

static void on_warning(png_structp state, png_const_charp text)
{
    (void)state, (void)text;
}

static void take_bytes(png_structp state, png_bytep into, size_t length)
{
    struct buf *rest = png_get_io_ptr(state);

    if (length > rest->length)
        png_error(state, "it is truncated");
    memcpy(into, rest->data, length);
    buf_drop(rest, length);
}

static void read_head(png_structp state, png_infop info, bool alpha)
{
    png_set_keep_unknown_chunks(state, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(state, info);
    png_set_expand(state);
    png_set_strip_16(state);
    if (alpha)
        png_set_add_alpha(state, 0xff, PNG_FILLER_AFTER);
    else
        png_set_strip_alpha(state);
    png_set_gray_to_rgb(state);
    png_read_update_info(state, info);
    if (png_get_interlace_type(state, info) ||
        png_get_rowbytes(state, info) != (size_t)png_get_image_width(state, info) * (3 + alpha))
        png_error(state, "it is interlaced");
}

static void read_rows(png_structp state, png_infop info, size_t rows, bool alpha,
                      struct image *image)
{
    size_t depth = 3 + alpha;

    read_head(state, info, alpha);
    *image = (struct image){png_get_image_width(state, info), png_get_image_height(state, info)};
    if (image->width * image->height > IMAGE_PIXELS_MAX)
        png_error(state, "too large");
    rows = MIN(rows, image->height);
    image->pixels = xalloc((rows + 1) * image->width * depth);
    for (size_t y = 0; y < image->height; y++)
        png_read_row(state, image->pixels + MIN(y, rows) * image->width * depth, NULL);
    png_read_end(state, NULL);
}

static int decode(const struct buf *file, size_t rows, bool alpha, struct image *image)
{
    png_structp state = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(state);
    struct buf rest = *file;
    volatile int result = -1;

    if (!info)
        abort();
    if (!setjmp(png_jmpbuf(state))) {
        png_set_read_fn(state, &rest, take_bytes);
        read_rows(state, info, rows, alpha, image);
        result = 0;
    }
    png_destroy_read_struct(&state, &info, NULL);
    return result;
}

static void put_bytes(png_structp state, png_bytep bytes, size_t length)
{
    buf_add(png_get_io_ptr(state), bytes, length);
}

static void flush_nothing(png_structp state)
{
    (void)state;
}

static int write_rows(png_structp state, png_infop info, image_rows *next, void *context)
{
    /* Trying every filter on every row takes several times as long, for little on a web page. */
    png_set_filter(state, 0, PNG_FILTER_UP);
    png_write_info(state, info);
    for (size_t left = png_get_image_height(state, info); left; left--) {
        const unsigned char *row = next(context);
        if (!row)
            return -1;
        png_write_row(state, row);
    }
    png_write_end(state, NULL);
    return 0;
}

static int encode(size_t width, size_t height, int type, image_rows *next, void *context,
                  struct buf *file)
{
    png_structp state = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(state);
    volatile int result = -1;

    if (!info)
        abort();
    if (!setjmp(png_jmpbuf(state))) {
        png_set_write_fn(state, file, put_bytes, flush_nothing);
        png_set_IHDR(state, info, width, height, 8, type, PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        result = write_rows(state, info, next, context);
    }
    png_destroy_write_struct(&state, &info);
    return result;
}

static int decode_rgb(const struct buf *file, size_t rows, struct image *image)
{
    return decode(file, rows, false, image);
}

static int decode_rgba(const struct buf *file, size_t rows, struct image *image)
{
    return decode(file, rows, true, image);
}

static int encode_rgb(size_t width, size_t height, int quality, image_rows *next, void *context,
                      struct buf *file)
{
    (void)quality;
    return encode(width, height, PNG_COLOR_TYPE_RGB, next, context, file);
}

static int encode_rgba(size_t width, size_t height, int quality, image_rows *next, void *context,
                       struct buf *file)
{
    (void)quality;
    return encode(width, height, PNG_COLOR_TYPE_RGBA, next, context, file);
}

const struct codec png_codec = {decode_rgb, encode_rgb};
const struct codec png_alpha_codec = {decode_rgba, encode_rgba, .alpha = true};

struct reader {
    struct row_reader rows;
    png_structp state;
    png_infop info;
    struct buf rest;
};

static int read_row(struct row_reader *rows, unsigned char *row)
{
    struct reader *self = (struct reader *)rows;

    if (setjmp(png_jmpbuf(self->state)))
        return -1;
    png_read_row(self->state, row, NULL);
    return 0;
}

static void close_rows(struct row_reader *rows)
{
    struct reader *self = (struct reader *)rows;

    png_destroy_read_struct(&self->state, &self->info, NULL);
    free(self);
}

static int start_rows(struct reader *self)
{
    if (setjmp(png_jmpbuf(self->state)))
        return -1;
    png_set_read_fn(self->state, &self->rest, take_bytes);
    read_head(self->state, self->info, true);
    self->rows = (struct row_reader){png_get_image_width(self->state, self->info),
                                     png_get_image_height(self->state, self->info),
                                     .read = read_row, .close = close_rows};
    return 0;
}

struct row_reader *png_open_rows(const struct buf *file)
{
    struct reader *self = xalloc(sizeof *self);

    self->state = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    self->info = png_create_info_struct(self->state);
    self->rest = *file;
    if (!self->info)
        abort();
    if (start_rows(self) == 0)
        return &self->rows;
    close_rows(&self->rows);
    return NULL;
}
