#include "net/destination.h"

#include "base/scope.h"

#include <arpa/inet.h>

/* Reads the number after `mark`, if that comes next. -1 if it is out of range. */
static int suffix(const char **text, char mark, int least, int most, int otherwise)
{
    if (**text != mark)
        return otherwise;
    size_t digits = strspn(++*text, "0123456789");
    long number = strtol(*text, NULL, 10);
    *text += digits;
    return digits && number >= least && number <= most ? (int)number : -1;
}

int destination_parse(const char *text, struct destination *destination)
{
    bool bracketed = *text == '[';
    const char *colon = strchr(text, ':');
    bool v6 = bracketed || (colon && strchr(colon + 1, ':'));
    size_t length = strcspn(text + bracketed, bracketed ? "]" : v6 ? "/" : "/:");
    AUTO_FREE char *host = xstrndup(text + bracketed, length);
    const char *rest = text + bracketed + length;
    bool closed = !bracketed || *rest == ']';
    int family = v6 ? AF_INET6 : AF_INET, bits = v6 ? 128 : 32;
    unsigned char bytes[16];

    rest += bracketed && closed;
    *destination = (struct destination){.v6 = v6};
    destination->length = suffix(&rest, '/', 0, bits, bits);
    destination->port = suffix(&rest, ':', 1, 65535, 0);
    if (!closed || *rest || destination->length < 0 || destination->port < 0 ||
        inet_pton(family, strcmp(host, "localhost") != 0 ? host : "127.0.0.1", bytes) != 1)
        return fail(ERROR_USAGE,
                    "\"%s\" is not ADDR[/LEN][:PORT], such as 10.0.0.0/8, 127.0.0.1:8000 or "
                    "[fd00::1]:443",
                    text);
    for (int bit = destination->length; bit < bits; bit++)
        bytes[bit / 8] &= (unsigned char)~(0x80 >> bit % 8);
    inet_ntop(family, bytes, destination->address, sizeof destination->address);
    return 0;
}

bool destination_is_single(const struct destination *destination)
{
    return destination->length == (destination->v6 ? 128 : 32);
}
