#include "capture/screenshot.h"

#include <math.h>

#include "base/text.h"
#include "image/image.h"
#include "tab/cut.h"

enum {
    WEBP_SIDE_MAX = 16383,
    WIDTH_MAX = 8192,
    TILE_ROWS = 4096,
    TILE_PIXELS = 8 * MIB,
    JPEG_BLOCK = 16,
    TILE_UNIT_MAX = 400, /* CSS pixels: whole rows at any scale with two decimals */
    PICTURE_BYTES_MAX = 256 * MIB,
};

struct camera {
    struct tab *tab;
    const struct capture_settings *settings;
    struct screen screen;
    struct layout *layout;
    struct buf *files;
};

static struct rect within_limits(const struct camera *camera, struct rect region,
                                 enum format format)
{
    double scale = camera->screen.scale;
    int width = (int)(WIDTH_MAX / scale);
    double rows =
        format == FORMAT_WEBP
            ? MIN(WEBP_SIDE_MAX, IMAGE_PIXELS_MAX / (MIN(region.width, width) * scale + 1))
            : IMAGE_SIDE_MAX;
    int height = MIN(camera->settings->max_height, (int)(rows / scale));

    struct rect seen = layout_viewport(camera->layout);

    if (region.width > width || region.height > height)
        cut_because(camera->tab, "a picture may be at most %d by %d CSS pixels", width, height);
    /* A page that is written from the right begins at that side. */
    if (camera->settings->full_page)
        region.x = MAX(region.x, MIN(seen.x, seen.x + seen.width - width));
    region.width = MIN(region.width, width);
    region.height = MIN(region.height, height);
    return region;
}

bool screenshot_fits_a_frame(const struct tab_settings *tab,
                             const struct capture_settings *settings)
{
    return !capture_has_region(settings) && !settings->transparent && tab->screen.scale == 1 &&
           tab->zoom == 1 && !tab->phone && !tab->mobile_layout;
}

static int capture_tile(const struct camera *camera, enum format format, struct rect clip,
                        struct buf *file)
{
    AUTO_JSON cJSON *params =
        json_make("{'format':%s,'quality':%d,'optimizeForSpeed':%b}", format_name(format),
                  camera->settings->quality, camera->settings->packs_lightly);

    if (clip.width > 0 && clip.height > 0) {
        if (layout_show(camera->layout, clip) < 0)
            return -1;
        json_set(params, "clip",
                 json_make("{'x':%f,'y':%f,'width':%f,'height':%f,'scale':%f}", clip.x, clip.y,
                           clip.width, clip.height, tab_settings(camera->tab)->zoom));
        json_set(params, "captureBeyondViewport",
                 cJSON_CreateBool(!rect_holds(layout_viewport(camera->layout), clip)));
    }
    return tab_picture(camera->tab, params, file);
}

static bool is_transparent(const struct camera *camera, enum format format)
{
    return camera->settings->transparent && format != FORMAT_JPEG;
}

static const struct codec *codec_of(const struct camera *camera, enum format format)
{
    if (format != FORMAT_PNG)
        return format == FORMAT_WEBP ? &webp_codec : &jpeg_codec;
    return is_transparent(camera, format) ? &png_alpha_codec : &png_codec;
}

/* The fewest CSS pixels that are whole JPEG blocks at whole scales, and whole rows at others. */
static int tile_unit(double scale)
{
    int unit = JPEG_BLOCK;

    while (unit < TILE_UNIT_MAX && fabs(unit * scale - round(unit * scale)) > 1e-6)
        unit += JPEG_BLOCK;
    return unit;
}

/* The top of `rest`: one screen if that must be scrolled to, or else as many as can go together. */
static struct rect next_tile(const struct camera *camera, struct rect rest)
{
    double scale = camera->screen.scale, unit = tile_unit(scale);
    double most = MIN(TILE_ROWS, TILE_PIXELS / (MAX(rest.width, 1) * scale)) / scale;
    double screen = MAX(floor(MIN(layout_viewport(camera->layout).height, most) / unit), 1) * unit;
    struct rect tile = {rest.x, rest.y, rest.width, MIN(screen, rest.height)};

    struct rect more = tile;
    while (tile.height < rest.height && more.height <= most &&
           !layout_needs_scroll(camera->layout, more)) {
        tile = more;
        more.height = MIN(more.height + unit, rest.height);
    }
    return tile;
}

/* The picture gives the thumbnail too, if its first tile can. */
static int make_thumbnail(const struct camera *camera, enum format format, const struct buf *tile)
{
    struct screen screen = camera->screen;
    struct buf *file = &camera->files[FORMAT_THUMBNAIL];

    if (!(capture_formats(camera->settings) & 1 << FORMAT_THUMBNAIL) || file->length ||
        format == FORMAT_WEBP || is_transparent(camera, format))
        return 0;
    return image_thumbnail(codec_of(camera, format), tile, (size_t)camera->settings->thumbnail,
                           (double)screen.height / screen.width, camera->settings->quality, file);
}

static int refuse_size(const char *limit)
{
    return fail(ERROR_TOO_LARGE, "the picture is larger than %zu MiB%s%s", PICTURE_BYTES_MAX / MIB,
                limit ? "; lower " : "", limit ?: "");
}

static int capture_tiled(const struct camera *camera, enum format format, struct rect rest,
                         struct buf *file)
{
    AUTO_FREE struct buf *tiles = NULL;
    size_t count = 0, bytes = 0;
    int result;

    do {
        struct rect clip = next_tile(camera, rest);
        tiles = xrealloc(tiles, (count + 1) * sizeof *tiles);
        tiles[count] = (struct buf){0};
        result =
            capture_tile(camera, format == FORMAT_WEBP ? FORMAT_PNG : format, clip, &tiles[count]);
        bytes += tiles[count++].length;
        if (bytes > PICTURE_BYTES_MAX)
            result = refuse_size(tab_settings(camera->tab)->names->max_height);
        rest.y += clip.height;
        rest.height -= clip.height;
    } while (result == 0 && rest.height > 0);

    if (result == 0)
        result =
            image_stitch(codec_of(camera, format), tiles, count, camera->settings->quality, file);
    if (result == 0 && count == 1)
        result = make_thumbnail(camera, format, file);
    while (count)
        buf_free(&tiles[--count]);
    return result;
}

static int capture_webp(const struct camera *camera, struct rect region, struct buf *file)
{
    if (next_tile(camera, region).height < region.height)
        return capture_tiled(camera, FORMAT_WEBP, region, file);
    if (capture_tile(camera, FORMAT_WEBP, region, file) < 0)
        return -1;
    if (file->length < 20 || memcmp(file->data, "RIFF", 4) != 0 ||
        memcmp(file->data + 8, "WEBP", 4) != 0)
        return fail(ERROR_PROTOCOL, "the browser's picture is not WebP");
    return 0;
}

static int capture_format(const struct camera *camera, enum format format)
{
    static const char background[] = "Emulation.setDefaultBackgroundColorOverride";
    struct rect region = within_limits(camera, layout_whole(camera->layout), format);
    struct buf *file = &camera->files[format];

    if (is_transparent(camera, format))
        tab_post(camera->tab, background, json_make("{'color':{'r':0,'g':0,'b':0,'a':0}}"));
    int result = format == FORMAT_WEBP ? capture_webp(camera, region, file)
                                       : capture_tiled(camera, format, region, file);
    if (is_transparent(camera, format))
        tab_post(camera->tab, background, NULL);
    return result;
}

static int capture_thumbnail(const struct camera *camera)
{
    struct screen screen = camera->screen;
    struct rect top = layout_whole(camera->layout);
    AUTO_BUF struct buf picture = {0};

    top.width = MIN(top.width, floor(WIDTH_MAX / screen.scale));
    top.height = MIN(top.height,
                     ceil(MIN(top.width * screen.height / screen.width, WIDTH_MAX / screen.scale)));
    if (capture_tiled(camera, FORMAT_JPEG, top, &picture) < 0)
        return -1;
    return make_thumbnail(camera, FORMAT_JPEG, &picture);
}

int screenshot_capture(struct tab *tab, const struct capture_settings *settings,
                       struct layout *layout, struct buf files[FORMAT_COUNT])
{
    struct camera camera = {tab, settings, tab_settings(tab)->screen, layout, files};
    int formats = capture_formats(settings);

    if (formats & 1 << FORMAT_WARC && !(formats & ((2 << FORMAT_WEBP) - 1)))
        formats |= 1 << (settings->transparent ? FORMAT_PNG : FORMAT_JPEG);
    for (int format = FORMAT_JPEG; format <= FORMAT_WEBP; format++)
        if (formats & 1 << format && capture_format(&camera, format) < 0)
            return -1;
    return formats & 1 << FORMAT_THUMBNAIL && !files[FORMAT_THUMBNAIL].length
               ? capture_thumbnail(&camera)
               : 0;
}
