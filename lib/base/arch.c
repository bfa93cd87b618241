#include "base/arch.h"

#include "base/file.h"
#include "base/sparse.h"
#include "base/wait.h"

#define GIB_OF_PAGES (1024 * MIB / PAGE)

int arch_check_page_size(long bytes)
{
    if (bytes == PAGE)
        return 0;
    return fail(ERROR_UNSUPPORTED,
                "this host's kernel has pages of %ld KiB, and fcvm needs 4 KiB; boot a kernel that "
                "has those, such as Debian's or Ubuntu's default one",
                bytes / 1024);
}

#if defined(__x86_64__)

#include <cpuid.h>
#include <x86intrin.h>

char *arch_cpu_model(void)
{
    unsigned brand[13] = {0}, signature, unused[3];

    for (size_t i = 0; i < 12; i += 4)
        __cpuid(0x80000002 + i / 4, brand[i], brand[i + 1], brand[i + 2], brand[i + 3]);
    __cpuid(1, signature, unused[0], unused[1], unused[2]);
    char *name = (char *)brand + strspn((char *)brand, " ");
    for (size_t length = strlen(name); length && name[length - 1] == ' ';)
        name[--length] = '\0';
    return xformat("%s (%#x)", name, signature);
}

/* An emulated guest reads the host's counter, and can hang if it has to measure its rate. */
char *arch_emulation_arguments(void)
{
    double best = INFINITY, rate = 0;

    /* Of several tries, believe the one least disturbed while it read the two clocks. */
    for (int i = 0; i < 5; i++) {
        double before = now_ms(), first = (double)__rdtsc(), start = now_ms(), end;
        while ((end = now_ms()) < start + 10)
            continue;
        double last = (double)__rdtsc(), slack = start - before + now_ms() - end;
        if (slack < best) {
            best = slack;
            rate = (last - first) / (end - before);
        }
    }
    return xformat("tsc_early_khz=%.0f", rate);
}

int arch_replace_syscall(pid_t pid, struct user_regs_struct *registers, long number,
                         const long arguments[6])
{
    (void)pid;
    registers->orig_rax = number;
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
    registers->r9 = arguments[5];
    return 0;
}

void arch_repeat_syscall(struct user_regs_struct *registers)
{
    registers->rip -= 2;
    registers->rax = registers->orig_rax;
}

long arch_syscall_result(const struct user_regs_struct *registers)
{
    return (long)registers->rax;
}

/* Both VMMs leave the fourth GiB to devices. */
size_t arch_guest_frame(size_t page, size_t lowest)
{
    (void)lowest;
    return page < 3 * GIB_OF_PAGES ? page : page + GIB_OF_PAGES;
}

#else

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

char *arch_cpu_model(void)
{
    AUTO_BUF struct buf id = {0};

    file_read(AT_FDCWD, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", KIB, &id);
    return xformat("arm64 (%.18s)", buf_text(&id));
}

char *arch_emulation_arguments(void)
{
    return xstrdup("");
}

/* The kernel has already taken the number from its register. */
int arch_replace_syscall(pid_t pid, struct user_regs_struct *registers, long number,
                         const long arguments[6])
{
    struct iovec taken = {&(int){(int)number}, sizeof(int)};

    for (int i = 0; i < 6; i++)
        registers->regs[i] = arguments[i];
    return (int)ptrace(PTRACE_SETREGSET, pid, NT_ARM_SYSTEM_CALL, &taken);
}

void arch_repeat_syscall(struct user_regs_struct *registers)
{
    registers->pc -= 4;
}

long arch_syscall_result(const struct user_regs_struct *registers)
{
    return (long)registers->regs[0];
}

/* Memory starts at a whole GiB, though the guest may not be told of its first pages. */
size_t arch_guest_frame(size_t page, size_t lowest)
{
    return lowest - lowest % GIB_OF_PAGES + page;
}

#endif
