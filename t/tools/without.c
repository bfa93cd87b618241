/*
 * Runs a command as on a host that lacks something.
 *
 *   without ptrace|unshare|huge-pages COMMAND...
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int forbid(unsigned call)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if ((strcmp(argv[1], "huge-pages") == 0
             ? prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
             : forbid(strcmp(argv[1], "ptrace") == 0 ? SYS_ptrace : SYS_unshare)) == 0)
        execvp(argv[2], argv + 2);
    perror("without");
    return 1;
}
