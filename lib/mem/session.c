#include "mem/session.h"

static int add_region(struct session *session, const cJSON *given)
{
    const double limit = 0x1p53, page = (double)session->shared->page_size;
    double values[] = {json_number(given, "base_host_virt_addr", -1),
                       json_number(given, "offset", -1), json_number(given, "size", -1)};
    /* The older name says KiB, but is in bytes too. */
    double their_page = json_number(given, "page_size", json_number(given, "page_size_kib", PAGE));

    if (their_page != page)
        return fail(ERROR_PROTOCOL, "its pages are of %.0f bytes, and the memory's of %.0f",
                    their_page, page);
    for (size_t i = 0; i < COUNT(values); i++)
        if (!(values[i] >= 0 && values[i] < limit) ||
            values[i] != (double)(uint64_t)(values[i] / page) * page)
            return fail(ERROR_PROTOCOL, "a region is not a whole number of pages");
    struct region region = {(uint64_t)values[0], (size_t)(values[1] / page),
                            (size_t)(values[2] / page)};
    if (!region.count || region.first + region.count > session->shared->pages)
        return fail(ERROR_PROTOCOL, "a region lies outside the memory");
    if (session->region_count == REGIONS_MAX)
        return fail(ERROR_PROTOCOL, "more than %d regions", REGIONS_MAX);
    session->regions[session->region_count++] = region;
    return 0;
}

int session_begin(struct session *session, const cJSON *regions)
{
    const cJSON *region;

    if (!cJSON_IsArray(regions) || !regions->child)
        return fail(ERROR_PROTOCOL, "malformed handshake: no regions");
    cJSON_ArrayForEach (region, regions)
        if (add_region(session, region) < 0)
            return fail_context("malformed handshake");
    session->plan = xalloc(session->shared->pages);
    session->removed = xalloc(session->shared->pages);
    return 0;
}

void session_end(struct session *session)
{
    free(TAKE(session->plan));
    free(TAKE(session->removed));
}

const struct region *session_region(const struct session *session, size_t page)
{
    for (size_t i = 0; i < session->region_count; i++)
        if (page - session->regions[i].first < session->regions[i].count)
            return &session->regions[i];
    return NULL;
}

uint64_t session_address(const struct session *session, size_t page)
{
    const struct region *region = session_region(session, page);
    return region ? region->address + (page - region->first) * session->shared->page_size : 0;
}
