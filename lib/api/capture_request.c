#include "api/capture_request.h"

#include "base/wait.h"

void capture_request_free(struct capture_request *asked)
{
    filter_close(&asked->filter);
    shot_settings_free(&asked->settings);
    cJSON_Delete(asked->body);
    free(asked->url);
}

const char *capture_options_name(const struct capture_request *asked)
{
    return asked->dialect == DIALECT_BROWSERLESS ? "options"
           : asked->route == ROUTE_PDF           ? "pdfOptions"
                                                 : "screenshotOptions";
}

cJSON *capture_options(const struct capture_request *asked)
{
    return json_get(asked->body, capture_options_name(asked));
}

double capture_deadline(const struct capture_request *asked, const cJSON *json, const char *path,
                        double seconds)
{
    double ms = json_number(json, path, seconds * asked->slowdown * 1e3);
    return MIN(ms > 0 ? now_ms() + ms : NO_DEADLINE, asked->end);
}
