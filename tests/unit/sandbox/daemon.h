/* brigd's services and ops in the test's own process, on the fake driver. Its profile "box" has
 * three secrets: "login" as a file, "token" by way of the broker, and "key" as the variable KEY. */
#pragma once

#include "daemon/sandbox/record.h"
#include "daemon/sandbox/services.h"
#include "tests/unit/sandbox/fake_driver.h"
#include "tests/unit/unit.h"

#include <pthread.h>

extern struct services services;

/* It stops when the variable leaves scope. */
#define WITH_DAEMON CLEANUP(daemon_leave) bool daemon_runs = daemon_start()
bool daemon_start(void);
void daemon_stop(void);
void daemon_leave(const bool *runs);

/* Serves a request, which is written in YAML, from the directory "home/app". NULL after a failure.
 */
struct json *daemon_ask(const char *text, struct error *error);
void daemon_do(const char *request);
void daemon_refuses(const char *request, enum error_code code, const char *words);

/* The same on a thread of its own. The reply is for the caller to free. */
pthread_t daemon_begin(const char *request);
struct json *daemon_finish(pthread_t thread);

/* Serves a request in a daemon that dies at the fake driver's `event`, and then starts the next
 * one. */
void daemon_die_during(const char *request, const char *event);

/* The text of a sandbox's record on the disk, as a new string; NULL if there is none. */
char *daemon_record_text(const char *name);
