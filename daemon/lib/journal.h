/* A sandbox's journal: what its shim saw, one JSON object a line. The shim writes it whether or not
 * brigd is running; brigd publishes each event and puts it in the ledger. This is the brig_journal
 * library.
 *
 * An event is {"seq":…,"v":1,"time":<ms>,"event":…} and its own members, by name and never by
 * value:
 *
 *     attach    id, terminal                        no argument and no variable
 *     detach    id, status
 *     egress    decision ("allow" or "deny"), host, port, reason
 *     approval  decision ("pending", "allow" or "deny"), approval (its id), subject, reason
 *     mcp       decision ("allow", "deny" or "failed"), subject, log
 *     exit      status, reason
 *
 * Other events and members pass through, and `brig log` shows them as they are. */
#pragma once

#include "common/json.h"

#define JOURNAL_SUFFIX ".jsonl"
#define JOURNAL_EVENT_MAX (16 * KIB)
#define JOURNAL_FILE_MAX (4 * MIB) /* a full file becomes <path>.1, in place of the one before */

/* New strings: <state>/journal, and <state>/journal/<sandbox>.jsonl. */
char *journal_dir(const char *state_dir);
char *journal_path(const char *state_dir, const char *sandbox);

/* Makes the directory and keeps it open, so the path need not stay visible. A journal has one
 * writer at a time. */
struct journal *journal_open(const char *path, struct error *error);
void journal_close(struct journal *journal);

/* Takes over `event`, an object with an "event" member, and adds the rest. From any thread. A NULL
 * journal keeps nothing. An event that cannot be written shows as a gap in the numbers. */
void journal_append(struct journal *journal, struct json *event);

/* How far a reader has come. Zero it to start at the oldest event. */
struct journal_cursor {
    int64_t seq;    /* of the last event read */
    int64_t offset; /* where the next one probably starts */
};

/* Calls `visit` for each event after the cursor, oldest first. When it returns false the reading
 * ends, with that event still unread. A missing journal is an empty one. */
bool journal_read(const char *path, struct journal_cursor *cursor,
                  bool (*visit)(void *context, const struct json *event), void *context,
                  struct error *error);

/* The number of the last event that brigd has taken in, kept in <path>.mark; 0 when there is none.
 */
int64_t journal_load_mark(const char *path);
void journal_save_mark(const char *path, int64_t seq);

bool journal_remove(const char *path, struct error *error);
