/* roundtrip URL: the median time, as a line of JSON, of a command to that browser. */
#include "base/wait.h"
#include "cdp/cdp.h"

#include <stdio.h>

enum { TRIPS = 201 };

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int measure(struct cdp *cdp, double *ms, double deadline)
{
    for (size_t i = 0; i < TRIPS; i++) {
        double start = now_ms();
        AUTO_JSON cJSON *version = cdp_call(cdp, NULL, "Browser.getVersion", NULL, deadline);
        if (!version)
            return -1;
        ms[i] = now_ms() - start;
    }
    qsort(ms, TRIPS, sizeof *ms, compare);
    return 0;
}

int main(int argc, char **argv)
{
    double deadline = deadline_in(300), ms[TRIPS];
    AUTO_CDP struct cdp cdp = {0};

    if (argc != 2 || cdp_connect(&cdp, argv[1], NULL, deadline) < 0 ||
        measure(&cdp, ms, deadline) < 0) {
        fprintf(stderr, "roundtrip: %s\n", error_message());
        return 1;
    }
    printf("{\"ms\":%.4f}\n", ms[TRIPS / 2]);
    return 0;
}
