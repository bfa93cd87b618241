/*
 * Goldens, as they are stored.
 *
 *   $FCVM_HOME/goldens/NAME   a symbolic link, replaced in one step, to
 *   $FCVM_HOME/store/ID/      manifest.json and the files it lists, which never change
 *
 * Whoever uses a folder holds a shared lock on it. One with no link and no lock is garbage.
 */
#pragma once

#include "base/file.h"
#include "descriptor/request.h"
#include "golden/manifest.h"

#define GOLDEN_MANIFEST "manifest.json"
#define GOLDEN_REMOTE "remote.json" /* in place of "memory", when that lives elsewhere */

/* Zeroed, it is closed. */
struct golden {
    char *name, *folder;
    int dir;
    struct manifest manifest;
};

#define AUTO_GOLDEN __attribute__((cleanup(golden_close)))

/* A name is one word, or WORD@OWNER: see owner.h. Leases and owners are named by such words too. */
bool golden_is_word(const char *text);
int golden_check_name(const char *name);

/* These read the manifest, and check nothing else. Close the golden even if they fail. */
int golden_open(struct golden *golden, const char *name);
int golden_open_folder(struct golden *golden, const char *folder);

/* Opens and checks the golden that a request names, and names it in the descriptor. */
int golden_open_for(struct golden *golden, const struct request *request, cJSON *descriptor);

void golden_close(struct golden *golden);

bool golden_is_lazy(const struct golden *golden);

/* The VMM that it was made with, or NULL. */
const struct vmm *golden_vmm(const struct golden *golden);

/* Fails with ERROR_GOLDEN: the problem, and how to rebuild. */
int golden_refuse(const struct golden *golden, const char *problem);

/* Whether the last error, from reading a golden's file, is that file's fault and not the host's. */
bool golden_error_is_damage(void);

/* {"cpu", "kernel"} of this host, which the caller owns. */
cJSON *golden_host(void);

/*
 * Whether it is whole, and can be restored on this host. Hashing takes seconds, so the verdict is
 * kept, and holds until a file's identity, size or time changes; then `fc-golden verify` is run.
 */
int golden_check(const struct golden *golden);

/* As golden_check(), but it never hashes, and returns 1 where that would be needed. */
int golden_recall(const struct golden *golden);

/*
 * For golden_verify(). The first checks the host, and returns a stamp of the files, or NULL. The
 * second stores the verdict for that stamp; `problem` is NULL if the golden is whole.
 */
char *golden_stamp(const struct golden *golden);
void golden_keep_verdict(const struct golden *golden, const char *stamp, const char *problem);

/* Puts a hash of a JSON document inside it, and checks that. */
void document_add_checksum(cJSON *document);
bool document_is_intact(const cJSON *document);
