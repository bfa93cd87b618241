/*
 * Screenshots. The default is the viewport, in one command.
 *
 * Asked for a tall picture in one piece, Chromium repeats or blanks what lies past its largest
 * texture, and needs several copies of it in a guest's small memory. So a region is captured in
 * tiles, which are joined here.
 */
#include "base/text.h"
#include "shot/image.h"
#include "shot/page.h"

#include <math.h>

enum {
    WEBP_SIDE_MAX = 16383,
    WIDTH_MAX = 8192,
    TILE_ROWS = 4096,
    TILE_PIXELS = 8 * MIB,
    JPEG_BLOCK = 16,
    TILE_UNIT_MAX = 400, /* CSS pixels: whole rows at any scale with two decimals */
    PICTURE_BYTES_MAX = 256 * MIB,
};

static struct region within_limits(struct page *page, struct region region, enum format format)
{
    double scale = page->settings->screen.scale;
    int width = (int)(WIDTH_MAX / scale);
    double rows =
        format == FORMAT_WEBP
            ? MIN(WEBP_SIDE_MAX, IMAGE_PIXELS_MAX / (MIN(region.width, width) * scale + 1))
            : IMAGE_SIDE_MAX;
    int height = MIN(page->settings->max_height, (int)(rows / scale));

    page->cut |= region.width > width || region.height > height;
    region.width = MIN(region.width, width);
    region.height = MIN(region.height, height);
    return region;
}

static int capture_tile(struct page *page, enum format format, struct region clip, struct buf *file)
{
    cJSON *params =
        json_make("{'format':%s,'quality':%d}", format_name(format), page->settings->quality);

    if (clip.width > 0 && clip.height > 0) {
        if (region_show(page, clip) < 0) {
            cJSON_Delete(params);
            return -1;
        }
        json_set(params, "clip",
                 json_make("{'x':%f,'y':%f,'width':%f,'height':%f,'scale':1}", clip.x, clip.y,
                           clip.width, clip.height));
        json_set(params, "captureBeyondViewport",
                 cJSON_CreateBool(!region_holds(page->layout.viewport, clip)));
    }
    AUTO_JSON cJSON *reply = page_call(page, "Page.captureScreenshot", params);
    return reply ? base64_decode(json_string(reply, "data", ""), file) : -1;
}

static bool is_transparent(const struct page *page, enum format format)
{
    return page->settings->transparent && format != FORMAT_JPEG;
}

static const struct codec *codec_of(const struct page *page, enum format format)
{
    if (format != FORMAT_PNG)
        return format == FORMAT_WEBP ? &webp_codec : &jpeg_codec;
    return is_transparent(page, format) ? &png_alpha_codec : &png_codec;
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
static struct region next_tile(const struct page *page, struct region rest)
{
    double scale = page->settings->screen.scale, unit = tile_unit(scale);
    double most = MIN(TILE_ROWS, TILE_PIXELS / (MAX(rest.width, 1) * scale)) / scale;
    double screen = MAX(floor(MIN(page->layout.home.height, most) / unit), 1) * unit;
    struct region tile = {rest.x, rest.y, rest.width, MIN(screen, rest.height)};

    struct region more = tile;
    while (tile.height < rest.height && more.height <= most && !region_needs_scroll(page, more)) {
        tile = more;
        more.height = MIN(more.height + unit, rest.height);
    }
    return tile;
}

/* The picture gives the thumbnail too, if its first tile can. */
static int make_thumbnail(struct page *page, enum format format, const struct buf *tile)
{
    struct screen screen = page->settings->screen;
    struct buf *file = &page->shot->output[FORMAT_THUMBNAIL];

    if (!(page->formats & 1 << FORMAT_THUMBNAIL) || file->length || format == FORMAT_WEBP ||
        is_transparent(page, format))
        return 0;
    return image_thumbnail(codec_of(page, format), tile, (size_t)page->settings->thumbnail,
                           (double)screen.height / screen.width, page->settings->quality, file);
}

static int capture_tiled(struct page *page, enum format format, struct region rest,
                         struct buf *file)
{
    AUTO_FREE struct buf *tiles = NULL;
    size_t count = 0, bytes = 0;
    int result;

    do {
        struct region clip = next_tile(page, rest);
        tiles = xrealloc(tiles, (count + 1) * sizeof *tiles);
        tiles[count] = (struct buf){0};
        result =
            capture_tile(page, format == FORMAT_WEBP ? FORMAT_PNG : format, clip, &tiles[count]);
        bytes += tiles[count++].length;
        if (bytes > PICTURE_BYTES_MAX)
            result =
                fail(ERROR_TOO_LARGE, "the picture is larger than %zu MiB%s",
                     PICTURE_BYTES_MAX / MIB, shot_say(page->settings, "; lower --max-height"));
        rest.y += clip.height;
        rest.height -= clip.height;
    } while (result == 0 && rest.height > 0);

    if (result == 0)
        result = image_stitch(codec_of(page, format), tiles, count, page->settings->quality, file);
    if (result == 0 && count == 1)
        result = make_thumbnail(page, format, tiles);
    while (count)
        buf_free(&tiles[--count]);
    return result;
}

static int capture_webp(struct page *page, struct region region, struct buf *file)
{
    if (next_tile(page, region).height < region.height)
        return capture_tiled(page, FORMAT_WEBP, region, file);
    if (capture_tile(page, FORMAT_WEBP, region, file) < 0)
        return -1;
    if (file->length < 20 || memcmp(file->data, "RIFF", 4) != 0 ||
        memcmp(file->data + 8, "WEBP", 4) != 0)
        return fail(ERROR_PROTOCOL, "the browser's picture is not WebP");
    return 0;
}

static int capture_format(struct page *page, enum format format)
{
    static const char background[] = "Emulation.setDefaultBackgroundColorOverride";
    struct region region = within_limits(page, page->layout.whole, format);
    struct buf *file = &page->shot->output[format];

    if (is_transparent(page, format))
        page_post(page, background, json_make("{'color':{'r':0,'g':0,'b':0,'a':0}}"));
    int result = format == FORMAT_WEBP ? capture_webp(page, region, file)
                                       : capture_tiled(page, format, region, file);
    if (is_transparent(page, format))
        page_post(page, background, NULL);
    return result;
}

static int capture_thumbnail(struct page *page)
{
    struct screen screen = page->settings->screen;
    struct region top = page->layout.whole;
    AUTO_BUF struct buf picture = {0};

    top.width = MIN(top.width, floor(WIDTH_MAX / screen.scale));
    top.height = MIN(top.height,
                     ceil(MIN(top.width * screen.height / screen.width, WIDTH_MAX / screen.scale)));
    if (capture_tiled(page, FORMAT_JPEG, top, &picture) < 0)
        return -1;
    return make_thumbnail(page, FORMAT_JPEG, &picture);
}

int picture_capture(struct page *page)
{
    for (int format = FORMAT_JPEG; format <= FORMAT_WEBP; format++)
        if (page->formats & 1 << format && capture_format(page, format) < 0)
            return -1;
    bool missing =
        page->formats & 1 << FORMAT_THUMBNAIL && !page->shot->output[FORMAT_THUMBNAIL].length;
    return missing ? capture_thumbnail(page) : 0;
}
