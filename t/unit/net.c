#include "tap.h"

#include "base/text.h"
#include "net/destination.h"
#include "net/dns.h"
#include "net/nat64.h"
#include "net/policy.h"
#include "net/proxy.h"

#include <arpa/inet.h>

static void test_destinations(void)
{
    static const char *const cases[][2] = {{"10.1.2.3", "10.1.2.3/32:0"},
                                           {"10.1.2.3/8:80", "10.0.0.0/8:80"},
                                           {"localhost:8000", "127.0.0.1/32:8000"},
                                           {"FD00::1", "fd00::1/128:0"},
                                           {"[fd00::1]:443", "fd00::1/128:443"},
                                           {"fd00::1/64:53", "fd00::/64:53"},
                                           {"[fd00::]/8", "fd00::/8:0"},
                                           {"0.0.0.0/0", "0.0.0.0/0:0"},
                                           {""},
                                           {"10.1"},
                                           {"10.0.0.1/33"},
                                           {"10.0.0.1:0"},
                                           {"10.0.0.1:65536"},
                                           {"10.0.0.1:"},
                                           {"10.0.0.1/"},
                                           {"[fd00::1"},
                                           {"10.0.0.1:80/8"},
                                           {"10.0.0.1\naccept"}};
    struct destination to;
    bool stable = true;

    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *got = destination_parse(cases[i][0], &to) < 0
                                  ? NULL
                                  : xformat("%s/%d:%d", to.address, to.length, to.port);
        AUTO_FREE char *what = xformat("destination %zu", i);
        is(got, cases[i][1], what);
    }
    for (int i = 0; i < 20000; i++) {
        AUTO_FREE char *text = xstrdup(cases[pick(8)][0]);
        struct destination again;
        text[pick(strlen(text))] = "0123456789af:./[] "[pick(18)];
        if (destination_parse(text, &to) < 0)
            continue;
        AUTO_FREE char *canonical = xformat("%s/%d", to.address, to.length);
        stable &= destination_parse(canonical, &again) == 0 && !strcmp(again.address, to.address);
    }
    ok(stable, "whatever parses has a canonical form that parses the same");
}

static void test_rule_order(void)
{
    AUTO_JSON cJSON *given = json_make("{'mode':'user','allow':['0.0.0.0/0'],'deny':['1.2.3.4']}");
    struct host_view host = {{(char *[]){"5.6.7.8", NULL}, 1},
                             {(char *[]){"bad name", "9.9.9.9", NULL}, 2}};
    struct pool_settings settings;

    pool_settings_read(&settings, given);
    AUTO_FREE char *rules = policy_rules(&settings, &host);
    pool_settings_free(&settings);
    const char *allow = strstr(rules, "0.0.0.0/0 accept"),
               *deny = strstr(rules, "1.2.3.4/32 goto refuse");
    const char *plumbing = strstr(rules, "192.0.0.0/24 goto refuse");

    ok(deny && plumbing && deny < allow && plumbing < allow,
       "--deny and the plumbing come before --allow");
    ok(strstr(rules, "5.6.7.8/32 goto refuse") > allow,
       "the host's own address is refused unless allowed");
    ok(strstr(rules, "dnat ip to 9.9.9.9:53") && !strstr(rules, "bad name"),
       "only real resolvers are used");
}

static void test_nat64(void)
{
    static const char *const cases[][3] = {
        {"2001:db8::/32", "10.1.2.3", "2001:db8:a01:203::/64"},
        {"2001:db8:100::/40", "10.1.2.3", "2001:db8:10a:102:3::/80"},
        {"2001:db8:100::/40", "10.1.2.0/24", "2001:db8:10a:102::/64"},
        {"2001:db8:1:100::/56", "172.16.0.0/12", "2001:db8:1:1ac:10::/76"},
        {"2001:db8:1:1::/64", "0.0.0.0/0", "2001:db8:1:1::/64"},
        {"64:ff9b::/96", "100.64.0.0/10", "64:ff9b::6440:0/106"}};
    static const int lengths[] = {32, 40, 48, 56, 64, 96};
    struct destination prefix, v4;
    bool found_again = true;

    for (size_t i = 0; i < COUNT(cases); i++) {
        destination_parse(cases[i][0], &prefix);
        destination_parse(cases[i][1], &v4);
        struct destination embedded = nat64_embed(&prefix, &v4);
        AUTO_FREE char *text = xformat("%s/%d", embedded.address, embedded.length);
        is(text, cases[i][2], "an IPv4 range has its place under a NAT64 prefix");
    }
    destination_parse("192.0.0.170", &v4);
    for (int i = 0; i < 500; i++) {
        AUTO_FREE char *random =
            xformat("2001:%x:%x:%x:0:%x::/%d", (int)pick(65536), (int)pick(65536), (int)pick(65536),
                    (int)pick(65536), lengths[pick(6)]);
        struct in6_addr address;
        destination_parse(random, &prefix);
        inet_pton(AF_INET6, nat64_embed(&prefix, &v4).address, &address);
        AUTO_FREE char *found = nat64_prefix_in(&address);
        AUTO_FREE char *wanted = xformat("%s/%d", prefix.address, prefix.length);
        found_again &= found && !strcmp(found, wanted);
    }
    ok(found_again, "a prefix of any length is found in the address of ipv4only.arpa");
    ok(!nat64_prefix_in(&in6addr_loopback), "and none in another address");
}

static uint32_t only_a_test(const char *name, void *unused)
{
    (void)unused;
    return strcmp(name, "a.test") != 0 ? 0 : 0x01020304;
}

static void test_dns(void)
{
    unsigned char query[] = "\x12\x34\1\0\0\1\0\0\0\0\0\0\1A\4test\0\0\1\0\1";
    AUTO_BUF struct buf reply = {0};

    dns_reply(query, sizeof query - 1, only_a_test, NULL, &reply);
    AUTO_FREE char *hex = hex_encode(reply.data, reply.length);
    is(hex,
       "12348180000100010000000001410474657374000001"
       "0001c00c0001000100000e10000401020304",
       "an address is answered");
    buf_free(&reply);
    query[13] = 'b';
    dns_reply(query, sizeof query - 1, only_a_test, NULL, &reply);
    ok(reply.length == sizeof query - 1 && (reply.data[3] & 15) == 3, "an unknown name is refused");
    buf_free(&reply);
    query[13] = '\n';
    dns_reply(query, sizeof query - 1, only_a_test, NULL, &reply);
    ok(!reply.length, "a name that could end a header is ignored");
}

static void test_rewriting(void)
{
    static const char *const tunnelled[] = {
        "TRACE / HTTP/1.1\r\n\r\n",
        "GET http://10.0.0.1/ HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\nGET http://10.0.0.1/ HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n",
        "POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n",
        "OPTIONS / HTTP/1.1\r\nMax-Forwards: 0\r\n\r\n"};
    AUTO_URL struct url proxy;
    size_t body;

    url_parse("http://me:p%40ss@proxy", &proxy);
    AUTO_FREE char *head =
        proxy_rewrite(&proxy,
                      "POST /a?b HTTP/1.1\r\nHost: 10.0.0.1\r\nContent-Length: 5\r\n"
                      "Proxy-Authorization: x\r\nAccept: */*\r\nConnection: keep-alive\r\n\r\n",
                      "a.test", 81, &body);
    is(head,
       "POST http://a.test:81/a?b HTTP/1.1\r\nHost: a.test:81\r\nAccept: */*\r\nContent-Length: "
       "5\r\n"
       "Proxy-Authorization: Basic bWU6cEBzcw==\r\nConnection: close\r\n\r\n",
       "a request goes where the connection was aimed");
    for (size_t i = 0; i < COUNT(tunnelled); i++)
        ok(!proxy_rewrite(&proxy, tunnelled[i], "a.test", 80, &body),
           "a doubtful request never meets our password");
}

int main(void)
{
    test_destinations();
    test_rule_order();
    test_nat64();
    test_dns();
    test_rewriting();
    return tap_done();
}
