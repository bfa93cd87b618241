/*
 * slow-link ROUND-TRIP-MS MBIT NAME NAME: makes two tun devices, and carries packets between them
 * with this delay and at this rate, each way. It stands in for netem, which some kernels lack.
 */
#include "base/wait.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>

/* As in a router, a packet that would wait longer than QUEUE_MS for its turn is dropped. */
enum { MTU = 1500, PACKETS_MAX = 1 << 14, QUEUE_MS = 100 };

static struct way {
    int from, to;
    double free_at; /* when all that it has taken will have been sent */
    size_t taken, delivered;
    struct packet {
        double due;
        size_t length;
        char bytes[MTU];
    } ring[PACKETS_MAX];
} ways[2];

static double delay_ms, bytes_a_ms;

static int make_device(const char *name)
{
    struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
    int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);

    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    return fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0 ? fail_errno("cannot make %s", name) : fd;
}

static bool has_room(const struct way *way)
{
    return way->taken - way->delivered < PACKETS_MAX;
}

static int take(struct way *way)
{
    while (has_room(way)) {
        struct packet *packet = &way->ring[way->taken % PACKETS_MAX];
        ssize_t length = read(way->from, packet->bytes, MTU);
        double now = now_ms();
        if (length < 0)
            return errno == EAGAIN ? 0 : fail_errno("cannot read a packet");
        if (way->free_at > now + QUEUE_MS)
            continue;
        way->free_at = MAX(way->free_at, now) + (double)length / bytes_a_ms;
        packet->length = (size_t)length;
        packet->due = way->free_at + delay_ms;
        way->taken++;
    }
    return 0;
}

/* Returns when the next packet is due. One for a device that is down is lost. */
static double deliver(struct way *way)
{
    for (; way->delivered < way->taken; way->delivered++) {
        const struct packet *packet = &way->ring[way->delivered % PACKETS_MAX];
        if (packet->due > now_ms())
            return packet->due;
        write_all(way->to, packet->bytes, packet->length, NO_DEADLINE);
    }
    return NO_DEADLINE;
}

/* wait_any() counts in whole milliseconds, which would add to every round trip. */
static int carry(void)
{
    while (take(&ways[0]) == 0 && take(&ways[1]) == 0) {
        struct pollfd fds[2];
        double due = now_ms() + 999;
        for (size_t i = 0; i < COUNT(ways); i++) {
            double next = deliver(&ways[i]);
            due = MIN(due, next);
            fds[i] = (struct pollfd){ways[i].from, has_room(&ways[i]) ? POLLIN : 0};
        }
        double left = due - now_ms();
        ppoll(fds, COUNT(fds), &(struct timespec){0, (long)(MAX(left, 0) * 1e6)}, NULL);
    }
    return -1;
}

static int run(int argc, char **argv)
{
    if (argc != 5 || (delay_ms = strtod(argv[1], NULL) / 2) < 0 ||
        (bytes_a_ms = strtod(argv[2], NULL) * 1e3 / 8) <= 0)
        return fail(ERROR_USAGE, "usage: slow-link ROUND-TRIP-MS MBIT NAME NAME");
    for (int i = 0; i < 2; i++)
        if ((ways[i].from = ways[!i].to = make_device(argv[3 + i])) < 0)
            return -1;
    return carry();
}

int main(int argc, char **argv)
{
    run(argc, argv);
    fprintf(stderr, "slow-link: %s\n", error_message());
    return 1;
}
