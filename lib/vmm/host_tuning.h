/* Settings of the host that slow every clone. Each check fails with the remedy in its message. */
#pragma once

int tuning_check_transparent_huge_pages(void);

/* On Intel CPUs with the iTLB multihit flaw, KVM splits each huge page that holds code. */
int tuning_check_nx_huge_pages(void);

/* On x86, some kernels move a new VM's helper thread between cgroups, behind a slow lock. */
int tuning_check_cgroup_lock(void);
