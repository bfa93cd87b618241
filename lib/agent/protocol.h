/*
 * The protocol between the host and fc-agent: frames on one byte stream, which is a vsock
 * connection on Firecracker and a virtio console port on QEMU. No network reaches it.
 *
 * Both ends are the same machine, so integers are in its own byte order. A golden records
 * AGENT_PROTOCOL, and the agent inside it never changes: add frames, and keep these as they are.
 */
#pragma once

#include <stdint.h>

/* Printed on the console, once the host may connect. */
#define AGENT_LISTENING "fc-agent: listening"

/* In the payload of FRAME_DONE: the agent knows the frames that name each of these below. */
#define AGENT_RESEEDS "reseeds"
#define AGENT_PACKS "packs"
#define AGENT_TWINS "twins"

/*
 * Chromium's flags for frames on demand. It refuses those without the first. With the others, what
 * the compositor would do over several frames is done in the page's own, or in one.
 */
#define ON_DEMAND_FLAG "run-all-compositor-stages-before-draw"
#define ON_DEMAND_FLAGS ON_DEMAND_FLAG, "disable-threaded-animation", "disable-checker-imaging"

enum { AGENT_PROTOCOL = 1, AGENT_VSOCK_PORT = 52, FRAME_PAYLOAD_MAX = 256 * 1024 };

enum frame_type {
    /* Host to guest. Each is answered with FRAME_DONE, or with FRAME_FAILED and a message. */
    FRAME_HELLO = 1, /* struct hello */
    FRAME_BROWSER,   /* start the browser: its arguments, each followed by a NUL */
    FRAME_QUIESCE,   /* get ready for a snapshot: files to read into the cache, likewise */
    FRAME_DONE,
    FRAME_FAILED,

    FRAME_CDP,           /* either way: bytes of the browser's debugging pipe */
    FRAME_BROWSER_ENDED, /* to the host */

    /* A command, by stream. */
    FRAME_EXEC,   /* struct exec_terminal, then arguments */
    FRAME_STDIN,  /* empty for its end. The host sends more only after FRAME_TAKEN. */
    FRAME_RESIZE, /* struct exec_terminal */
    FRAME_KILL,
    FRAME_TAKEN, /* to the host, as are the rest */
    FRAME_STDOUT,
    FRAME_STDERR,
    FRAME_EXIT, /* one byte: the status, as a shell gives it */

    /* To the guest. Its FRAME_DONE is the last that it sends until the next FRAME_HELLO. */
    FRAME_HUSH,

    /* To the guest, and only if it has said AGENT_RESEEDS: older agents never answer them. */
    FRAME_AWAIT_RENDERERS, /* done when there is none */
    FRAME_QUIESCE_WARM, /* as FRAME_QUIESCE, with one renderer that the next FRAME_HELLO reseeds */

    /*
     * Only if it has said AGENT_PACKS, and in the place of a clone's first FRAME_HELLO: move these
     * pages together, in this order. Each is a uint32_t, its number in the golden's memory file.
     */
    FRAME_PACK,

    /* Only if it has said AGENT_TWINS. */
    FRAME_QUIESCE_TWINS, /* as FRAME_QUIESCE_WARM, with two renderers */
    FRAME_ON_DEMAND,     /* unanswered; one byte: whether the browser is to see ON_DEMAND_FLAGS */
};

struct frame_header {
    uint16_t type, stream;
    uint32_t length;
};

struct hello {
    int64_t seconds, nanoseconds; /* the wall clock */
    uint8_t seed[64];
};

/* No rows means no terminal. */
struct exec_terminal {
    uint16_t rows, columns;
};
