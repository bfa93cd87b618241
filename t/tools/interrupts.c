/*
 * Gives a guest of a few instructions one interrupt at a time, and prints how many it was given and
 * how many it took. Its handler runs with interrupts off, so on a true CPU the two are equal.
 */
#include "base/wait.h"

#include <stdio.h>

#ifdef __x86_64__

#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum { MEMORY = 64 * KIB, VECTOR = 0x20, MAIN = 0x1000, HANDLER = 0x2000, COUNTER = 0x3000 };

static void load_guest(uint8_t *memory)
{
    static const uint8_t idle[] = {0xfb, 0x90, 0xf4, 0xeb, 0xfb};   /* sti; nop; hlt; and again */
    static const uint8_t handler[] = {0x66, 0xff, 0x06, 0x00, 0x30, /* incl COUNTER */
                                      0xb9, 0xff, 0xff, 0xe2, 0xfe, /* loop 65,535 times */
                                      0xcf};                        /* iret */

    memcpy(memory + MAIN, idle, sizeof idle);
    memcpy(memory + HANDLER, handler, sizeof handler);
    memcpy(memory + 4 * VECTOR, &(uint32_t){HANDLER}, 4);
}

static int make_cpu(uint8_t *memory)
{
    int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0), cpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    struct kvm_sregs segments;

    if (ioctl(vm, KVM_SET_USER_MEMORY_REGION,
              &(struct kvm_userspace_memory_region){0, 0, 0, MEMORY, (uintptr_t)memory}) < 0 ||
        ioctl(cpu, KVM_GET_SREGS, &segments) < 0)
        return -1;
    segments.cs.base = segments.cs.selector = 0;
    return ioctl(cpu, KVM_SET_SREGS, &segments) < 0 ||
                   ioctl(cpu, KVM_SET_REGS,
                         &(struct kvm_regs){.rip = MAIN, .rsp = 0x8000, .rflags = 2}) < 0
               ? -1
               : cpu;
}

int main(int argc, char **argv)
{
    double end = deadline_in(argc > 1 ? strtod(argv[1], NULL) : 10);
    uint8_t *memory = mmap(NULL, MEMORY, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int cpu = make_cpu(memory);
    unsigned given = 0;

    load_guest(memory);
    for (; ioctl(cpu, KVM_RUN, 0) == 0; given++) {
        if (now_ms() > end)
            return printf("{\"given\":%u,\"taken\":%u}\n", given, *(uint32_t *)(memory + COUNTER)) <
                   0;
        if (ioctl(cpu, KVM_INTERRUPT, &(struct kvm_interrupt){VECTOR}) < 0)
            break;
    }
    perror("interrupts: KVM");
    return 1;
}

#else

int main(void)
{
    fputs("interrupts: this is for x86-64\n", stderr);
    return 1;
}

#endif
