#include "tap.h"

#include "base/wait.h"

#include <sys/resource.h>

int main(void)
{
    struct pollfd many[8] = {0};
    struct rlimit limit;
    int ends[2];

    if (pipe(ends) < 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return 1;
    (void)fail(ERROR_GOLDEN, "the cause");
    ok(!fd_is_ready(ends[0], POLLIN) && fd_is_ready(ends[1], POLLOUT), "a pipe starts empty");
    is(error_message(), "the cause", "testing a descriptor leaves the last error alone");
    ok(wait_fd(ends[0], POLLIN, now_ms()) < 0 && error_code() == ERROR_TIMEOUT,
       "a missed deadline is a timeout");

    /* poll(2) refuses more entries than a process may have descriptors. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){COUNT(many) - 1, limit.rlim_max});
    int ready = wait_any(many, COUNT(many), deadline_in(5));
    setrlimit(RLIMIT_NOFILE, &limit);
    ok(ready < 0 && error_code() == ERROR_SYSTEM && error_number() == EINVAL,
       "a wait fails when poll does, with its errno");
    return tap_done();
}
