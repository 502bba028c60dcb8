#include "daemon/helpers/shim/net/inspector.h"

#include "daemon/lib/http/http_gate.h"
#include "tests/unit/net/sample.h"
#include "tests/unit/unit.h"

#include <openssl/ssl.h>
#include <string.h>

#define GET "GET / HTTP/1.1\r\nHost: ok.test\r\n"
#define UPGRADE GET "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"

/* A connection that its name let through. */
struct bench {
    struct host host;
    struct inspector inspector;
    struct buffer out;
};

#define AUTO_BENCH CLEANUP(bench_clear)

static void bench_init(struct bench *bench, uint16_t port, const struct proxy *proxy)
{
    *bench = (struct bench){.host = sample_host("ok.test")};
    inspector_init(&bench->inspector,
                   &(struct inspector_rules){
                       .host = &bench->host, .port = port, .bound = true, .plain_proxy = proxy});
}

static void bench_clear(struct bench *bench)
{
    inspector_clear(&bench->inspector);
    buffer_clear(&bench->out);
}

static enum inspection feed_in_pieces(struct bench *bench, const char *data, size_t length,
                                      size_t piece)
{
    enum inspection result = INSPECTION_GOES_ON;

    for (size_t at = 0; at < length && result == INSPECTION_GOES_ON; at += piece)
        result = inspector_feed(&bench->inspector, data + at,
                                piece < length - at ? piece : length - at, &bench->out);
    return result;
}

static enum inspection feed(struct bench *bench, const char *text)
{
    return inspector_feed(&bench->inspector, text, strlen(text), &bench->out);
}

/* A real client's first message. */
static struct buffer hello_for(const char *name)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = SSL_new(context);
    struct buffer hello = {0};
    char *data;

    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_tlsext_host_name(ssl, name);
    SSL_connect(ssl);
    long length = BIO_get_mem_data(SSL_get_wbio(ssl), &data);
    buffer_add(&hello, data, length);
    SSL_free(ssl);
    SSL_CTX_free(context);
    return hello;
}

TEST(tls_passes_for_its_own_name_alone)
{
    static const struct {
        const char *name;
        enum inspection result;
    } cases[] = {
        {"OK.test.", INSPECTION_PASSED_TLS},
        {"ok.test.evil.test", INSPECTION_REFUSED},
        {NULL, INSPECTION_REFUSED},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_BUFFER struct buffer hello = hello_for(cases[i].name);
        AUTO_BENCH struct bench bench;
        bench_init(&bench, 443, NULL);
        ck_assert_int_eq(feed_in_pieces(&bench, hello.data, hello.length, 3), cases[i].result);
        ck_assert_uint_eq(bench.out.length,
                          cases[i].result == INSPECTION_REFUSED ? 0 : hello.length);
    }
}

TEST(a_hello_may_be_spread_over_records)
{
    AUTO_BUFFER struct buffer hello = hello_for("ok.test");
    AUTO_BUFFER struct buffer records = {0};
    AUTO_BENCH struct bench bench;

    for (size_t i = 5; i < hello.length; i++)
        buffer_add(&records, (const char[]){22, 3, 1, 0, 1, hello.data[i]}, 6);
    bench_init(&bench, 443, NULL);
    ck_assert_int_eq(feed_in_pieces(&bench, records.data, records.length, 50),
                     INSPECTION_PASSED_TLS);
}

TEST(a_request_that_could_be_for_another_host_is_refused)
{
    static const char *const requests[] = {
        "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n",
        "\r\nGET / HTTP/1.1\r\nhOsT:evil.test\r\n\r\n",
        GET "Host: evil.test\r\n\r\n",
        GET "Host : evil.test\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: ok.test\r\n .evil.test\r\n\r\n",
        "GET http://evil.test/ HTTP/1.1\r\nHost: ok.test\r\n\r\n",
        "CONNECT evil.test:443 HTTP/1.1\r\nHost: ok.test\r\n\r\n",
        "BREW / HTTP/1.1\r\nHost: evil.test\r\n\r\n",
        GET "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        GET "Transfer-Encoding: gzip, chunked\r\n\r\n",
    };
    for (size_t i = 0; i < 2 * ARRAY_COUNT(requests); i++) {
        const char *request = requests[i / 2];
        AUTO_BENCH struct bench bench;
        bench_init(&bench, 8080, NULL);
        ck_assert_msg(feed_in_pieces(&bench, request, strlen(request), i % 2 ? 1 : KIB) ==
                          INSPECTION_REFUSED,
                      "%s", request);
        ck_assert_ptr_null(strstr(buffer_text(&bench.out), "HTTP/1.1\r\n"));
    }
}

TEST(a_first_line_is_not_held_back)
{
    AUTO_BENCH struct bench bench;

    bench_init(&bench, 8080, NULL);
    feed(&bench, "GET /");
    ck_assert_str_eq(buffer_text(&bench.out), "GET /");
    feed(&bench, " HTTP/1.1\r\n");
    feed(&bench, "Host: ok.test\r\n\r\n");
    ck_assert_str_eq(buffer_text(&bench.out), GET "\r\n");
}

TEST(every_request_on_a_connection_is_judged)
{
    AUTO_BENCH struct bench bench;

    bench_init(&bench, 80, NULL);
    ck_assert_int_eq(feed(&bench, GET "Content-Length: 17\r\n\r\nHost: evil.test\r\n"),
                     INSPECTION_GOES_ON);
    ck_assert_int_eq(feed(&bench, "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n"), INSPECTION_REFUSED);
}

TEST(framing_is_written_anew)
{
    AUTO_BENCH struct bench bench;

    bench_init(&bench, 80, NULL);
    feed(&bench, "PUT /a HTTP/1.1\nTransfer-Encoding: Chunked\nEmpty:\nUpgrade: h2c\n\n"
                 "02;x=y\r\nhi\r\n0\r\nHost: evil.test\r\nTransfer-Encoding:\r\n\r\n");
    ck_assert_str_eq(buffer_text(&bench.out), "PUT /a HTTP/1.1\r\nEmpty: \r\nHost: ok.test\r\n"
                                              "Transfer-Encoding: chunked\r\n\r\n"
                                              "2\r\nhi\r\n0\r\n\r\n");
}

TEST(a_head_has_a_limit)
{
    AUTO_BENCH struct bench bench;
    AUTO_BUFFER struct buffer request = {0};

    bench_init(&bench, 80, NULL);
    buffer_printf(&request, GET "Large: %0*d\r\n\r\n", (int)HTTP_HEAD_SIZE_MAX, 0);
    ck_assert_int_eq(feed_in_pieces(&bench, request.data, request.length, KIB), INSPECTION_REFUSED);
}

TEST(only_the_server_can_start_a_websocket)
{
    static const char *const replies[] = {"HTTP/1.1 200 OK", "HTTP/1.1 101 Switching Protocols"};

    for (size_t i = 0; i < ARRAY_COUNT(replies); i++) {
        AUTO_BENCH struct bench bench;
        bench_init(&bench, 80, NULL);
        feed(&bench, UPGRADE);
        ck_assert_str_eq(buffer_text(&bench.out), UPGRADE);
        inspector_observe(&bench.inspector, replies[i], strlen(replies[i]));
        ck_assert_int_eq(feed(&bench, "\x81\x82 frame"),
                         i ? INSPECTION_GOES_ON : INSPECTION_REFUSED);
    }
}

TEST(other_protocols_pass_but_not_on_web_ports)
{
    static const struct {
        const char *start;
        uint16_t port;
        enum inspection result;
    } cases[] = {
        {"SSH-2.0-OpenSSH_9.2 Debian\r\n", 443, INSPECTION_PASSED},
        {"EHLO guest\r\n", 25, INSPECTION_PASSED},
        {"*1\r\n", 6379, INSPECTION_PASSED},
        {"\x01\x02", 5432, INSPECTION_PASSED},
        {"\x01\x02", 443, INSPECTION_REFUSED},
        {"PRI * HTTP/2.0\r\n\r\n", 80, INSPECTION_REFUSED},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_BENCH struct bench bench;
        bench_init(&bench, cases[i].port, NULL);
        ck_assert_msg(feed(&bench, cases[i].start) == cases[i].result, "case %zu", i);
    }
}

TEST(a_proxy_is_told_the_destination_and_never_tunnels)
{
    char authorization[] = "Proxy-Authorization: Basic ours\r\n";
    const struct proxy proxy = {.authorization = authorization};
    AUTO_BENCH struct bench bench;

    bench_init(&bench, 80, &proxy);
    feed(&bench, GET "Proxy-Authorization: theirs\r\nUpgrade: websocket\r\n\r\n");
    ck_assert_str_eq(buffer_text(&bench.out), "GET http://ok.test/ HTTP/1.1\r\nHost: ok.test\r\n"
                                              "Proxy-Authorization: Basic ours\r\n\r\n");
    inspector_observe(&bench.inspector, "HTTP/1.1 101", strlen("HTTP/1.1 101"));
    ck_assert_int_eq(feed(&bench, "CONNECT evil.test:443 HTTP/1.1\r\n\r\n"), INSPECTION_REFUSED);
}
