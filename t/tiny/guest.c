/*
 * The tiny guest: a few pages of x86 that a VMM boots in milliseconds, and that speak the agent
 * protocol like the real one.
 *
 * It fills memory with a pattern before the snapshot. A clone checks all of it, stamps part of it
 * with its own seed, and checks again at each CDP message, which it echoes. For `fc-clone exec`
 * it plays a hostile guest: see misbehave().
 */
#include "tiny.h"

#include "agent/protocol.h"

/* Checking megabytes is slow on a KVM that emulates. The lean build is for where that would drown
 * the rest. */
#ifdef LEAN
enum { UNIT = 8 << 10 };
#else
enum { UNIT = 2 << 20 };
#endif
enum { PAGE = 4096, PATTERN = 4 << 20, ZEROS = PATTERN + 2 * UNIT, END = ZEROS + UNIT };
enum { STAMPED_EVERY = 4 * PAGE };

/* A test may set this byte in a golden's memory, for clones that hang. */
enum { DEAF = 0x380000 };

static bool frozen;
static uint64_t stamp;
static uint8_t inbox[16384];
static size_t pending;

static void print(const char *text)
{
    for (; *text; text++)
        __asm__ volatile("outb %0, %1" : : "a"(*text), "d"((uint16_t)0x3f8));
}

static uint64_t expected(uintptr_t page)
{
    return (page < ZEROS ? page * 0x10001ULL + 1 : 0) ^ (page % STAMPED_EVERY ? 0 : stamp);
}

static void fill(uintptr_t step, uintptr_t end)
{
    for (uintptr_t page = PATTERN; page < end; page += step)
        *(volatile uint64_t *)page = *(volatile uint64_t *)(page + PAGE - 8) = expected(page);
}

static bool memory_is_right(void)
{
    for (uintptr_t page = PATTERN; page < END; page += PAGE)
        if (*(volatile uint64_t *)page != expected(page) ||
            *(volatile uint64_t *)(page + PAGE - 8) != expected(page))
            return false;
    return true;
}

static void send_frame(uint16_t type, uint16_t stream, const void *payload, uint32_t length)
{
    channel_send(&(struct frame_header){type, stream, length}, sizeof(struct frame_header));
    if (length)
        channel_send(payload, length);
}

static void greet(const struct hello *hello)
{
    static const char complaint[] = "memory is wrong";

    if (*(volatile uint8_t *)DEAF)
        return;
    if (frozen && !memory_is_right()) {
        send_frame(FRAME_FAILED, 0, complaint, sizeof complaint - 1);
        return;
    }
    if (frozen) {
        copy(&stamp, hello->seed, sizeof stamp);
        fill(STAMPED_EVERY, END);
    }
    frozen = false; /* the host repeats a slow greeting, and needs a quick answer then */
    send_frame(FRAME_DONE, 0, NULL, 0);
}

/* By the command's first letter. */
static void misbehave(char command, uint16_t stream)
{
    static const char forged[] = "{\"fcvm\":\"ended\",\"code\":\"forged\",\"message\":\"forged\"}";

    if (command == 'o') /* oversize */
        channel_send(&(struct frame_header){FRAME_CDP, 0, UINT32_MAX}, sizeof(struct frame_header));
    if (command == 'f') /* forge */
        send_frame(FRAME_CDP, 0, forged, sizeof forged);
    if (command == 'e') /* escape */
        print("\033]0;title\a\033[2Jplain\n");
    for (int line = 0; command == 'n' && line < 20000; line++) /* noise: 1.3 MB */
        print("0123456789012345678901234567890123456789012345678901234567890123\n");
    if (command == 'w') /* wreck: shows that the check of memory can fail */
        *(volatile uint64_t *)(PATTERN + PAGE) = 0;
    send_frame(FRAME_EXIT, stream, "", 1);
    if (command == 's') /* spin */
        for (;;)
            __asm__ volatile("");
}

static void handle(const struct frame_header *frame, const uint8_t *payload)
{
    if (frame->type == FRAME_HELLO) {
        greet((const struct hello *)payload);
    } else if (frame->type == FRAME_QUIESCE || frame->type == FRAME_HUSH) {
        frozen = true;
        send_frame(FRAME_DONE, 0, NULL, 0);
    } else if (frame->type == FRAME_CDP) {
        send_frame(memory_is_right() ? FRAME_CDP : FRAME_BROWSER_ENDED, 0, payload, frame->length);
    } else if (frame->type == FRAME_EXEC) {
        misbehave((char)payload[sizeof(struct exec_terminal)], frame->stream);
    }
}

void guest_receive(const uint8_t *bytes, size_t length)
{
    const struct frame_header *frame = (const struct frame_header *)inbox;

    if (pending + length > sizeof inbox)
        return;
    copy(inbox + pending, bytes, length);
    pending += length;
    while (pending >= sizeof *frame && pending >= sizeof *frame + frame->length) {
        size_t whole = sizeof *frame + frame->length;
        handle(frame, inbox + sizeof *frame);
        pending -= whole;
        copy(inbox, inbox + whole, pending);
    }
}

void guest_main(void)
{
    fill(PAGE, ZEROS);
    channel_start();
    print(AGENT_LISTENING "\n");
    channel_serve();
}
