/* Everything that depends on the CPU's architecture. */
#pragma once

#include <linux/audit.h>
#include <sys/user.h>

#if defined(__x86_64__)
#define ARCH_AUDIT AUDIT_ARCH_X86_64
#define ARCH_LIBRARIES "/usr/lib/x86_64-linux-gnu"
#define ARCH_QEMU "qemu-system-x86_64"
#define ARCH_QEMU_MACHINE "microvm,x-option-roms=off,rtc=on"
/* Each change of protection keys would empty the emulator's TLB, and a fifth level slows its
 * refill. */
#define ARCH_QEMU_EMULATED_CPU "max,pku=off,la57=off"
#define ARCH_KERNEL_ARGUMENTS                                                                      \
    "console=ttyS0 reboot=t pci=off i8042.noaux i8042.nokbd tsc=reliable no_timer_check"
#define ARCH_SYSCALL_INSTRUCTION 0x050fUL
#elif defined(__aarch64__)
#define ARCH_AUDIT AUDIT_ARCH_AARCH64
#define ARCH_LIBRARIES "/usr/lib/aarch64-linux-gnu"
#define ARCH_QEMU "qemu-system-aarch64"
#define ARCH_QEMU_MACHINE "virt"
#define ARCH_QEMU_EMULATED_CPU "max"
#define ARCH_KERNEL_ARGUMENTS "console=ttyAMA0 console=ttyS0"
#define ARCH_SYSCALL_INSTRUCTION 0xd4000001UL
#else
#error "fcvm does not know this architecture"
#endif

/* What a snapshot's CPU state depends on, as text. The caller frees these. */
char *arch_cpu_model(void);

/* More kernel arguments, for a guest under emulation. */
char *arch_emulation_arguments(void);

/* A stopped process's registers, for making it call the kernel. */
unsigned long arch_program_counter(const struct user_regs_struct *registers);
void arch_set_syscall(struct user_regs_struct *registers, long number, const long arguments[3]);
long arch_syscall_result(const struct user_regs_struct *registers);
