/* What a body says of the viewport, the picture and the PDF. The defaults are Puppeteer's. */
#pragma once

#include "api/capture_request.h"

/* Fills in that part of the settings. */
int drawing_translate(struct capture_request *asked);
