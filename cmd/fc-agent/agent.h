/* fc-agent, the guest's init. Its parts share one loop, in main.c. */
#pragma once

#include "agent/frame.h"
#include "base/wait.h"

/* A keeper allows 32 commands, and those that it has just killed may not have ended yet. */
enum { BROWSER_UID = 1000, COMMANDS_MAX = 64, FDS_PER_COMMAND = 3 };

/* boot.c */
int boot_system(void);
int boot_network(void);

/* snapshot.c: either side of one. That many renderers stay. */
int snapshot_prepare(const struct strings *files, size_t renderers);
int snapshot_catch_up(void); /* after more work with the browser frozen */
int snapshot_resume(const struct frame *hello);

/* free_memory.c: leaves it zeroed, and in whole blocks of 2 MiB. */
void free_memory_tidy(void);

/* pack.c: for a frozen browser. */
int pack_pages(const struct frame *frame);

/* pages.c: visits those that are in memory, each with its entry in the page map. */
typedef int page_visit(void *context, uint64_t address, uint64_t entry);
int pages_visit(pid_t pid, page_visit *visit, void *context);

/* renderers.c: the last two are for a frozen browser. What is found is reseeded once. */
int renderers_await_none(void);
int renderers_find_generators(size_t expected);
int renderers_reseed(void);

/* on_demand.c: the first does FRAME_ON_DEMAND, and the second fails if that has no effect. */
void on_demand_allow(pid_t browser, bool allowed);
int on_demand_check(void);

/* freezer.c: the browser's process enters it. With no browser, freezing does nothing. */
int freezer_make(void);
int freezer_enter(void);
int freezer_freeze(void);
int freezer_thaw(void);
struct strings freezer_processes(void);

/* browser.c */
struct browser {
    pid_t pid;
    int to, from; /* its debugging pipes */
    struct buf pending;
};
int browser_start(struct browser *browser, char *const *argv);

/* commands.c: `out` takes frames for the host. */
void commands_handle(const struct frame *frame, struct buf *out);
void commands_watch(struct pollfd *fds, bool may_read);
void commands_serve(const struct pollfd *fds, struct buf *out);
void commands_reaped(pid_t pid, int status, struct buf *out);
