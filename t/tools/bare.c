/* bare FIRECRACKER [TIMES]: times the least that restores the golden in /fcvm: no jail, slot or
 * server. */
#include "base/child.h"
#include "base/http.h"
#include "base/message.h"
#include "base/wait.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>

static const char load[] = "{\"snapshot_path\":\"/fcvm/state\",\"resume_vm\":true,\"mem_backend\":"
                           "{\"backend_type\":\"File\",\"backend_path\":\"/fcvm/memory\"}}";

static int restore(struct child *vmm, char *program)
{
    AUTO_FREE char *request =
        xformat("PUT /snapshot/load HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", strlen(load), load);
    AUTO_BUF struct buf said = {0}, in = {0};
    double deadline = deadline_in(60);
    int log[2] = {-1, -1};
    int piped = pipe2(log, O_CLOEXEC);
    AUTO_CLOSE int from = log[0];
    AUTO_CLOSE int to = log[1];

    if (piped < 0 || child_start(vmm, &(struct child_plan){.argv = (char *[]){program, "--api-sock",
                                                                              "/run/api", NULL},
                                                           .fds = (int[]){-1, to, to},
                                                           .fd_count = 3}) < 0)
        return -1;
    while (!strstr(buf_text(&said), "API server started"))
        if (wait_read(from, &said, deadline) <= 0)
            return fail_context("%s", buf_text(&said));
    AUTO_CLOSE int api = socket_connect(AT_FDCWD, "/run/api", SOCK_STREAM);
    AUTO_FREE char *head = api < 0 || write_all(api, request, strlen(request), deadline) < 0
                               ? NULL
                               : http_read_head(api, &in, deadline);
    return !head ? -1 : http_status(head) == 204 ? 0 : fail(ERROR_VMM, "%s", buf_text(&in));
}

static int time_one(char *program)
{
    struct child vmm = {0};
    double start = now_ms();
    int result = restore(&vmm, program);

    if (result == 0)
        printf("{\"ms\":%.3f}\n", now_ms() - start);
    child_kill(&vmm);
    unlink("/run/api");
    unlink("/run/vsock");
    return result;
}

int main(int argc, char **argv)
{
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 1; left > 0; left--) {
        if (argc < 2 || time_one(argv[1]) < 0) {
            fprintf(stderr, "bare: %s\n", error_message());
            return 1;
        }
    }
    return 0;
}
