/* A tree of digests, in which each bit chooses a branch. It only grows, so it needs no lock. */
#include "claims.h"

#include "base/digest.h"
#include "base/scope.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { CLAIMS_MAX = 1 << 24 };

static struct {
    atomic_uint count;
    struct claim {
        uint64_t digest;
        atomic_uint branch[2]; /* 0 for none: the first claim is only the root */
    } each[CLAIMS_MAX];
} * claims;

int claims_open(void)
{
    claims = mmap(NULL, sizeof *claims, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return claims == MAP_FAILED ? fail_errno("cannot keep the names of files") : 0;
}

int claims_take(const char *name)
{
    AUTO_FREE char *hex = digest_text(name);
    unsigned ours = ++claims->count, at = 0;

    if (ours >= CLAIMS_MAX)
        return fail(ERROR_TOO_LARGE, "one run may write %d files; split the list", CLAIMS_MAX);
    hex[2 * sizeof(uint64_t)] = '\0';
    uint64_t digest = claims->each[ours].digest = strtoull(hex, NULL, 16);
    for (uint64_t bits = digest;; bits >>= 1) {
        unsigned next = 0;
        if (atomic_compare_exchange_strong(&claims->each[at].branch[bits & 1], &next, ours))
            return 1;
        if (claims->each[next].digest == digest)
            return 0;
        at = next;
    }
}
