/* brig-broker SANDBOX [CA-BUNDLE]: holds a sandbox's brokered credentials, and puts them into its
 * requests. The shim starts it, and it ends when the shim does. */
#include "common/fd.h"
#include "daemon/helpers/broker/authority.h"
#include "daemon/helpers/broker/session.h"
#include "daemon/helpers/broker/trust.h"
#include "daemon/helpers/broker/vault.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool greet(const struct broker *broker, struct error *error)
{
    AUTO_JSON struct json *greeting = json_new(JSON_OBJECT);
    AUTO_FREE char *pem = authority_pem(broker->authority);

    json_set_string(greeting, "authority", pem);
    return broker_channel_send(BROKER_CHANNEL_FD, greeting, NULL, error);
}

static bool serve_message(const struct broker *broker, struct error *error)
{
    int fds[BROKER_SOCKET_COUNT];
    AUTO_JSON struct json *message = broker_channel_receive(BROKER_CHANNEL_FD, fds, error);
    const char *name = json_get_string(message, "host");
    struct host host;

    if (!name)
        return message && vault_set(broker->vault, message, error);
    if (fds[BROKER_SERVER] >= 0 && host_parse(name, strlen(name), &host)) {
        session_start(broker, &host, json_get_int(message, "port", 0), fds);
    } else {
        fd_close(&fds[BROKER_GUEST]);
        fd_close(&fds[BROKER_SERVER]);
    }
    return true;
}

int main(int argc, char **argv)
{
    struct error error = {0};

    if (argc < 2) {
        fputs("brig-broker is started by brig-shim\n", stderr);
        return 2;
    }
    prctl(PR_SET_DUMPABLE, 0); /* a core file would hold the secrets */
    signal(SIGPIPE, SIG_IGN);

    const struct broker broker = {authority_new(argv[1], &error), trust_new(argv[2]), vault_new()};
    if (broker.authority && greet(&broker, &error)) {
        while (serve_message(&broker, &error)) {
        }
    }

    /* Not by exit, whose handlers would take OpenSSL apart under the sessions' threads. */
    if (error.code == ERROR_UNAVAILABLE)
        _exit(0);
    fprintf(stderr, "brig-broker: %s\n", error.message);
    _exit(1);
}
