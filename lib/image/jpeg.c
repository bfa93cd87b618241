#include "image/jpeg.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

struct trap {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
};

static void on_error(j_common_ptr state)
{
    char text[JMSG_LENGTH_MAX];

    state->err->format_message(state, text);
    error_set(ERROR_PROTOCOL, "bad JPEG: %s", text);
    longjmp(((struct trap *)state->err)->escape, 1);
}

/* libjpeg only warns of a truncated or corrupt file. */
static void on_message(j_common_ptr state, int level)
{
    if (level < 0)
        on_error(state);
}

static struct jpeg_error_mgr *set_trap(struct trap *trap)
{
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = on_error;
    trap->manager.emit_message = on_message;
    return &trap->manager;
}

static int read_rows(j_decompress_ptr state, const struct buf *file, size_t rows,
                     struct image *image)
{
    jpeg_mem_src(state, (const unsigned char *)buf_text(file), file->length);
    jpeg_read_header(state, TRUE);
    *image = (struct image){state->image_width, state->image_height};

    /* Chromium writes one scan; a file of many can take minutes to decode. */
    if (image->width * image->height > IMAGE_PIXELS_MAX || jpeg_has_multiple_scans(state))
        return fail(ERROR_PROTOCOL, "bad JPEG: too large, or progressive");
    rows = MIN(rows, image->height);
    state->out_color_space = JCS_RGB;
    state->scale_denom = rows ? 1 : 8; /* a check reads every byte, but needs few pixels */
    image->pixels = xalloc((rows + 1) * image->width * 3);
    jpeg_start_decompress(state);
    while (state->output_scanline < state->output_height) {
        JSAMPROW row = image->pixels + MIN(state->output_scanline, rows) * image->width * 3;
        jpeg_read_scanlines(state, &row, 1);
    }
    jpeg_finish_decompress(state);
    return 0;
}

static int decode(const struct buf *file, size_t rows, struct image *image)
{
    struct trap trap;
    struct jpeg_decompress_struct state = {.err = set_trap(&trap)};
    volatile int result = -1;

    if (!setjmp(trap.escape)) {
        jpeg_create_decompress(&state);
        result = read_rows(&state, file, rows, image);
    }
    jpeg_destroy_decompress(&state);
    return result;
}

static int write_rows(j_compress_ptr state, int quality, image_rows *next, void *context)
{
    state->input_components = 3;
    state->in_color_space = JCS_RGB;
    jpeg_set_defaults(state);
    jpeg_set_quality(state, quality, TRUE);
    jpeg_start_compress(state, TRUE);
    while (state->next_scanline < state->image_height) {
        JSAMPROW row = (JSAMPROW)next(context);
        if (!row)
            return -1;
        jpeg_write_scanlines(state, &row, 1);
    }
    jpeg_finish_compress(state);
    return 0;
}

static int encode(size_t width, size_t height, int quality, image_rows *next, void *context,
                  struct buf *file)
{
    struct trap trap;
    struct jpeg_compress_struct state = {.err = set_trap(&trap)};
    volatile int result = -1;
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);

    if (!stream)
        return fail_errno("cannot encode a JPEG");
    if (!setjmp(trap.escape)) {
        jpeg_create_compress(&state);
        jpeg_stdio_dest(&state, stream);
        state.image_width = width;
        state.image_height = height;
        result = write_rows(&state, quality, next, context);
    }
    jpeg_destroy_compress(&state);
    fclose(stream);
    buf_add(file, bytes, length);
    free(bytes);
    return result;
}

const struct codec jpeg_codec = {decode, encode};

struct reader {
    struct row_reader rows;
    struct trap trap;
    struct jpeg_decompress_struct state;
};

static int read_row(struct row_reader *rows, unsigned char *row)
{
    struct reader *self = (struct reader *)rows;

    if (setjmp(self->trap.escape))
        return -1;
    jpeg_read_scanlines(&self->state, (JSAMPROW[]){row}, 1);
    return 0;
}

static void close_rows(struct row_reader *rows)
{
    jpeg_destroy_decompress(&((struct reader *)rows)->state);
    free(rows);
}

static int start_rows(struct reader *self, const struct buf *file)
{
    struct jpeg_decompress_struct *state = &self->state;

    state->err = set_trap(&self->trap);
    if (setjmp(self->trap.escape))
        return -1;
    jpeg_create_decompress(state);
    jpeg_mem_src(state, (const unsigned char *)buf_text(file), file->length);
    jpeg_read_header(state, TRUE);
    if (jpeg_has_multiple_scans(state))
        return fail(ERROR_PROTOCOL, "a progressive JPEG cannot be read by rows");
    state->out_color_space = JCS_EXT_RGBA;
    state->do_fancy_upsampling = FALSE; /* it would smear a change into the next cell */
    jpeg_start_decompress(state);
    self->rows = (struct row_reader){state->image_width, state->image_height, .read = read_row,
                                     .close = close_rows};
    for (int i = 0; i < MIN(state->num_components, 2); i++)
        memcpy(self->rows.quanta[i], state->comp_info[i].quant_table->quantval,
               sizeof self->rows.quanta[i]);
    return 0;
}

struct row_reader *jpeg_open_rows(const struct buf *file)
{
    struct reader *self = xalloc(sizeof *self);

    if (start_rows(self, file) == 0)
        return &self->rows;
    close_rows(&self->rows);
    return NULL;
}
