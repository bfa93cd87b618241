/*
 * The cgroup that this process was started in: its unit, its limits, and the room that it gives for
 * the groups of clones.
 *
 * A clone's group is made inside the systemd unit that asked for the clone, and never beside it,
 * where it would escape the unit's limits. So it takes a unit that is delegated to us. On cgroup v2
 * a group with processes cannot have limited children, so the unit is first divided:
 *
 *   NAME.service/fcvm-main/        the processes that were in the unit
 *   NAME.service/fcvm-clone-ID/    one VMM, and what carries its bytes
 */
#pragma once

#include <stdbool.h>

enum cgroup_controller { CGROUP_MEMORY, CGROUP_CPU, CGROUP_PIDS, CGROUP_CONTROLLERS };

extern const char *const cgroup_controller_names[CGROUP_CONTROLLERS];

/* Divides our unit, or $FCVM_CGROUP, if it is ours to divide. Processes may race to do so. */
void own_cgroup_divide(void);

/* The group that we are in now, for this controller, which the caller frees; or NULL. */
char *own_cgroup_folder(enum cgroup_controller controller);

/* The folder in which clones' groups for this controller go, which the caller frees, or NULL. */
char *own_cgroup_parent(enum cgroup_controller controller, bool *v2);

/*
 * A name that is the same for the processes that are stopped and limited together, which the caller
 * frees. All of a user's login sessions count as one.
 */
char *own_cgroup_unit(void);

/* Moves every process of one group to another, as far as it can. */
void cgroup_move_all(const char *from, const char *to);

/* What the tightest limits above us have left, or INFINITY. */
struct cgroup_room {
    double cpus, memory_bytes, tasks;
};
struct cgroup_room own_cgroup_room(void);
