#include "lease/files.h"

#include "lease/downloads.h"
#include "lease/uploads.h"

static bool from_client(struct clone *clone, struct clone_client *client, const char *text)
{
    return lease_downloads_from_client(clone, client, text) ||
           lease_uploads_from_client(clone, client, text);
}

const struct clone_filter lease_files_filter = {from_client, lease_downloads_from_browser,
                                                lease_downloads_describe, lease_downloads_free};
