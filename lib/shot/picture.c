#include "base/text.h"
#include "shot/image.h"
#include "shot/page.h"

int picture_capture(struct page *page)
{
    struct buf *file = &page->shot->output[FORMAT_JPEG];
    AUTO_IMAGE struct image image = {0};
    AUTO_JSON cJSON *reply =
        page_call(page, "Page.captureScreenshot", json_make("{'format':'jpeg','quality':80}"));

    if (!reply || base64_decode(json_string(reply, "data", ""), file) < 0)
        return -1;
    return jpeg_codec.decode(file, 0, &image);
}
