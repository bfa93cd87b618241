/*
 * Gives a guest of a few instructions one interrupt at a time, and prints how many it was given and
 * how many it took. Its handler runs with interrupts off, so on a true CPU the two are equal.
 */
#include "base/wait.h"

#include <stdio.h>

#ifdef __x86_64__

#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum { MEMORY = 64 * KIB, VECTOR = 0x20, MAIN = 0x1000, HANDLER = 0x2000, COUNTER = 0x3000 };

static void load_guest(uint8_t *memory)
{
    static const uint8_t idle[] = {0xfb, 0xe6, 0x80, 0xeb, 0xfc};   /* sti; then out, for ever */
    static const uint8_t handler[] = {0x66, 0xff, 0x06, 0x00, 0x30, /* incl COUNTER */
                                      0xb9, 0xff, 0xff, 0xe2, 0xfe, /* loop 65,535 times */
                                      0xcf};                        /* iret */

    memcpy(memory + MAIN, idle, sizeof idle);
    memcpy(memory + HANDLER, handler, sizeof handler);
    memcpy(memory + 4 * VECTOR, &(uint32_t){HANDLER}, 4);
}

/*
 * The interrupt controller is KVM's own, as a VMM's is. After KVM_INTERRUPT, KVM would leave the
 * guest again at once, and that hides the fault.
 */
static int make_vm(uint8_t *memory)
{
    int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
    struct kvm_userspace_memory_region region = {0, 0, 0, MEMORY, (uintptr_t)memory};
    struct kvm_irqchip controller = {.chip.pic = {.irq_base = VECTOR, .auto_eoi = 1}};

    return ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region) < 0 ||
                   ioctl(vm, KVM_CREATE_IRQCHIP, 0) < 0 ||
                   ioctl(vm, KVM_SET_IRQCHIP, &controller) < 0
               ? -1
               : vm;
}

static int make_cpu(int vm)
{
    int cpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    struct kvm_sregs segments;

    if (ioctl(cpu, KVM_GET_SREGS, &segments) < 0)
        return -1;
    segments.cs.base = segments.cs.selector = 0;
    return ioctl(cpu, KVM_SET_SREGS, &segments) < 0 ||
                   ioctl(cpu, KVM_SET_REGS,
                         &(struct kvm_regs){.rip = MAIN, .rsp = 0x8000, .rflags = 2}) < 0
               ? -1
               : cpu;
}

/* For a locked instruction that is not aligned, the emulator interrupts its other CPUs' threads. */
static void *disturb(void *memory)
{
    for (;; wait_any(NULL, 0, now_ms() + 1))
        __asm__ volatile("lock incl 1(%0)" : : "r"(memory) : "memory");
    return NULL;
}

int main(int argc, char **argv)
{
    static uint64_t word;
    pthread_t thread;
    double end = deadline_in(argc > 1 ? strtod(argv[1], NULL) : 10);
    uint8_t *memory = mmap(NULL, MEMORY, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int vm = make_vm(memory), cpu = make_cpu(vm);
    unsigned given = 0;

    load_guest(memory);
    pthread_create(&thread, NULL, disturb, &word);
    for (; ioctl(cpu, KVM_RUN, 0) == 0; given++) {
        if (now_ms() > end)
            return printf("{\"given\":%u,\"taken\":%u}\n", given, *(uint32_t *)(memory + COUNTER)) <
                   0;
        if (ioctl(vm, KVM_IRQ_LINE, &(struct kvm_irq_level){.level = 1}) < 0 ||
            ioctl(vm, KVM_IRQ_LINE, &(struct kvm_irq_level){.level = 0}) < 0)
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
