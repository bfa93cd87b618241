/* Everything that depends on the CPU's architecture. */
#pragma once

#include <linux/audit.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

#if defined(__x86_64__)
#define ARCH_AUDIT AUDIT_ARCH_X86_64
#define ARCH_QEMU "qemu-system-x86_64"
#define ARCH_QEMU_PACKAGE "qemu-system-x86"
/* The default firmware may be SeaBIOS, which cannot load a kernel without the option ROMs. */
#define ARCH_QEMU_MACHINE "microvm,x-option-roms=off,rtc=on,firmware=qboot.rom"
/*
 * On KVM, microvm would keep its IO-APICs in QEMU. A snapshot taken as the guest ends an interrupt
 * then loses that end, and the device is never heard again. The kernel has only one IO-APIC.
 */
#define ARCH_QEMU_KERNEL_IRQCHIP ",kernel-irqchip=on,ioapic2=off"
/* Each change of protection keys would empty the emulator's TLB, and a fifth level slows its
 * refill. */
#define ARCH_QEMU_EMULATED_CPU "max,pku=off,la57=off"
/* A guest that can run guests of its own reaches far more of KVM's code. */
#define ARCH_QEMU_NO_NESTING ",vmx=off,svm=off"
#define ARCH_FIRECRACKER_NO_NESTING                                                                \
    "{'cpuid_modifiers':["                                                                         \
    "{'leaf':'0x1','subleaf':'0x0','flags':0,'modifiers':[{'register':'ecx','bitmap':'0b0xxxxx'}]" \
    "},"                                                                                           \
    "{'leaf':'0x80000001','subleaf':'0x0','flags':0,'modifiers':[{'register':'ecx','bitmap':'"     \
    "0b0xx'}]}]}"
#define ARCH_QEMU_CONSOLE "ttyS0"
#define ARCH_FIRECRACKER_READS NULL
#define ARCH_KERNEL_ARGUMENTS "reboot=t pci=off i8042.noaux i8042.nokbd tsc=reliable no_timer_check"
#elif defined(__aarch64__)
#define ARCH_AUDIT AUDIT_ARCH_AARCH64
#define ARCH_QEMU "qemu-system-aarch64"
#define ARCH_QEMU_PACKAGE "qemu-system-arm"
/* The default interrupt controller is version 2, which most hosts' KVM cannot give. */
#define ARCH_QEMU_MACHINE "virt,gic-version=max,acpi=off"
#define ARCH_QEMU_KERNEL_IRQCHIP ""
/* "max" would have the emulator compute a cipher for each signed pointer. */
#define ARCH_QEMU_EMULATED_CPU "cortex-a72"
/* Neither VMM gives a guest the hypervisor's level unless it is asked to. */
#define ARCH_QEMU_NO_NESTING ""
#define ARCH_FIRECRACKER_NO_NESTING "{}"
#define ARCH_QEMU_CONSOLE "ttyAMA0"
#define ARCH_FIRECRACKER_READS                                                                     \
    "/sys/devices/system/cpu/cpu0/cache", "/sys/devices/system/cpu/cpu0/regs"
#define ARCH_KERNEL_ARGUMENTS "pci=off"
#else
#error "fcvm does not know this architecture"
#endif

/* Fails unless the kernel's pages are the 4 KiB that goldens and working sets are counted in. */
int arch_check_page_size(long bytes);

/* What a snapshot's CPU state depends on, as text. The caller frees these. */
char *arch_cpu_model(void);

/* More kernel arguments, for a guest under emulation. */
char *arch_emulation_arguments(void);

/*
 * These change the registers that a traced process had on its way into a system call: for it to
 * make another call instead, or to make that one again. The caller then sets them.
 */
int arch_replace_syscall(pid_t pid, struct user_regs_struct *registers, long number,
                         const long arguments[6]);
void arch_repeat_syscall(struct user_regs_struct *registers);

long arch_syscall_result(const struct user_regs_struct *registers);

/* In a guest whose lowest page frame is `lowest`: the frame of a page of its memory file. */
size_t arch_guest_frame(size_t page, size_t lowest);
