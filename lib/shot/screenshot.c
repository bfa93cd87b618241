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
#include "shot/settings.h"

enum {
    WEBP_SIDE_MAX = 16383,
    WIDTH_MAX = 8192,
    TILE_ROWS = 4096,
    TILE_PIXELS = 8 * MIB,
    TILE_UNIT = 400, /* CSS pixels: whole JPEG blocks at whole scales, and whole rows at others */
    TILES_MAX = IMAGE_SIDE_MAX / TILE_UNIT + 1,
    PICTURE_BYTES_MAX = 256 * MIB,
};

static const char find_element[] =
    "selector => {"
    "  const box = document.querySelector(selector)?.getBoundingClientRect();"
    "  if (!box) return null;"
    "  const x = Math.max(Math.round(box.left + scrollX), 0);"
    "  const y = Math.max(Math.round(box.top + scrollY), 0);"
    "  return {x, y, width: Math.round(box.right + scrollX) - x,"
    "          height: Math.round(box.bottom + scrollY) - y};"
    "}";

static struct region region_of(const cJSON *box)
{
    return (struct region){json_int(box, "x", 0), json_int(box, "y", 0), json_int(box, "width", 0),
                           json_int(box, "height", 0)};
}

/* Leaves the region empty for the viewport. */
static int choose_region(struct page *page, struct region *region)
{
    const char *selector = page->settings->selector;

    if (selector) {
        AUTO_JSON cJSON *argument = cJSON_CreateString(selector);
        AUTO_JSON cJSON *box = script_call(page, find_element, argument);
        if (!box)
            return fail_context("--selector");
        *region = region_of(box);
        if (region->width < 1 || region->height < 1)
            return fail(ERROR_SELECTOR, "--selector %.200s %s", selector,
                        cJSON_IsNull(box) ? "matches nothing; --wait-selector waits for a match"
                                          : "matches an element that is not shown");
    } else if (page->settings->full_page) {
        AUTO_JSON cJSON *metrics = page_call(page, "Page.getLayoutMetrics", NULL);
        if (!metrics)
            return -1;
        *region = region_of(json_get(metrics, "cssContentSize"));
    } else {
        *region = page->settings->clip;
    }
    return 0;
}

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
        json_set(params, "clip",
                 json_make("{'x':%f,'y':%f,'width':%f,'height':%f,'scale':1}", clip.x, clip.y,
                           clip.width, clip.height));
        json_set(params, "captureBeyondViewport", cJSON_CreateTrue());
    }
    AUTO_JSON cJSON *reply = page_call(page, "Page.captureScreenshot", params);
    return reply ? base64_decode(json_string(reply, "data", ""), file) : -1;
}

static const struct codec *codec_of(enum format format)
{
    return format == FORMAT_PNG ? &png_codec : &jpeg_codec;
}

static int tile_height(const struct page *page, struct region region)
{
    double scale = page->settings->screen.scale;
    double rows = MIN(TILE_ROWS, TILE_PIXELS / (MAX(region.width, 1) * scale));

    return MAX((int)(rows / scale / TILE_UNIT), 1) * TILE_UNIT;
}

/* The first tile to be captured also gives the thumbnail. */
static int make_thumbnail(struct page *page, enum format format, const struct buf *tile)
{
    struct screen screen = page->settings->screen;
    struct buf *file = &page->shot->output[FORMAT_THUMBNAIL];

    if (!(page->formats & 1 << FORMAT_THUMBNAIL) || file->length)
        return 0;
    return image_thumbnail(codec_of(format), tile, (size_t)page->settings->thumbnail,
                           (double)screen.height / screen.width, page->settings->quality, file);
}

static int capture_tiled(struct page *page, enum format format, struct region region)
{
    struct buf tiles[TILES_MAX] = {{0}};
    size_t count = 0, bytes = 0;
    int step = tile_height(page, region), result;

    do {
        struct region clip = {region.x, region.y, region.width, MIN(region.height, step)};
        result = capture_tile(page, format, clip, &tiles[count]);
        bytes += tiles[count++].length;
        if (bytes > PICTURE_BYTES_MAX)
            result = fail(ERROR_TOO_LARGE, "the picture is larger than %zu MiB; lower --max-height",
                          PICTURE_BYTES_MAX / MIB);
        region.y += step;
        region.height -= step;
    } while (result == 0 && region.height > 0);

    if (result == 0)
        result = image_stitch(codec_of(format), tiles, count, page->settings->quality,
                              &page->shot->output[format]);
    if (result == 0)
        result = make_thumbnail(page, format, tiles);
    while (count)
        buf_free(&tiles[--count]);
    return result;
}

static int capture_webp(struct page *page, struct region region)
{
    struct buf *file = &page->shot->output[FORMAT_WEBP];

    if (capture_tile(page, FORMAT_WEBP, region, file) < 0)
        return -1;
    if (file->length < 20 || memcmp(file->data, "RIFF", 4) != 0 ||
        memcmp(file->data + 8, "WEBP", 4) != 0)
        return fail(ERROR_PROTOCOL, "the browser's picture is not WebP");
    return 0;
}

static int capture_thumbnail(struct page *page, struct region region)
{
    AUTO_BUF struct buf tile = {0};

    region.width = MIN(region.width, WIDTH_MAX / page->settings->screen.scale);
    region.height = MIN(region.height, tile_height(page, region));
    return capture_tile(page, FORMAT_JPEG, region, &tile) < 0
               ? -1
               : make_thumbnail(page, FORMAT_JPEG, &tile);
}

int picture_capture(struct page *page)
{
    struct region whole = {0};

    if (!(page->formats & ((2 << FORMAT_THUMBNAIL) - 1)))
        return 0;
    if (choose_region(page, &whole) < 0)
        return -1;
    for (int format = FORMAT_JPEG; format <= FORMAT_WEBP; format++) {
        if (!(page->formats & 1 << format))
            continue;
        struct region region = within_limits(page, whole, format);
        if ((format == FORMAT_WEBP ? capture_webp(page, region)
                                   : capture_tiled(page, format, region)) < 0)
            return -1;
    }
    bool missing =
        page->formats & 1 << FORMAT_THUMBNAIL && !page->shot->output[FORMAT_THUMBNAIL].length;
    return missing ? capture_thumbnail(page, whole) : 0;
}
