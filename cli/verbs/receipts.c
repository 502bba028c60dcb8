#include "cli/verbs/receipts.h"

#include "cli/client.h"
#include "cli/output.h"
#include "cli/verbs/receipts_timeline.h"
#include "common/text.h"

#include <inttypes.h>

static void show_receipt(struct invocation *invocation, const struct json *line)
{
    const struct json *receipt = json_get(line, "receipt");
    if (!receipt)
        return;
    if (invocation->json) {
        AUTO_BUFFER struct buffer text = {0};
        json_write_line(receipt, &text);
        fwrite(text.data, 1, text.length, stdout);
    } else {
        receipts_timeline_print(receipt);
    }
    if (json_get_bool(invocation->request, "follow"))
        fflush(stdout);
}

static bool run_log(struct invocation *invocation, struct error *error)
{
    int64_t count;
    const char *tail = json_get_string(invocation->request, "tail");
    if (tail && !text_to_int(tail, 0, INT64_MAX, &count))
        return error_set(error, ERROR_USAGE, "--tail takes a number, not \"%s\"", tail);
    if (tail)
        json_set_int(invocation->request, "tail", count);

    invocation->on_line = show_receipt;
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    if (reply && !invocation->json && !invocation->quiet && json_get_int(reply, "receipts", 0) == 0)
        output_print(stderr, STYLE_DIM, "no receipts yet\n");
    return reply != NULL;
}

static void show_signatures(const struct json *reply)
{
    const char *key = json_get_string(reply, "key"), *file = json_get_string(reply, "keyFile");
    int64_t unverifiable = json_get_int(reply, "unverifiable", 0);
    if (key)
        output_print(stdout, STYLE_PLAIN, "signed    %" PRId64 ", by key %s in %s\n",
                     json_get_int(reply, "signed", 0), key, file);
    if (unverifiable > 0)
        output_print(stdout, STYLE_PLAIN,
                     "unchecked %" PRId64 " signatures, whose key is not in %s\n", unverifiable,
                     file);
    else if (!key)
        output_print(stdout, STYLE_PLAIN, "signed    none; `brig receipts keygen` makes a key\n");
}

static void show_verdict(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    bool is_certain = json_get_int(reply, "unverifiable", 0) == 0;
    enum style style = is_certain ? STYLE_GREEN : STYLE_YELLOW;
    output_print(stdout, json_get_bool(reply, "intact") ? style : STYLE_RED, "%s\n",
                 json_get_string(reply, "verdict"));

    const struct json *problems = json_get(reply, "problems");
    for (size_t i = 0; i < json_count(problems); i++)
        output_print(stdout, STYLE_PLAIN, "problem   %s\n", json_string(problems->items[i]));
    int64_t unlisted = json_get_int(reply, "problemCount", 0) - (int64_t)json_count(problems);
    if (unlisted > 0)
        output_print(stdout, STYLE_PLAIN, "problem   and %" PRId64 " more\n", unlisted);

    output_print(stdout, STYLE_PLAIN, "receipts  %" PRId64 "\nlogs      %" PRId64 "\n",
                 json_get_int(reply, "receipts", 0), json_get_int(reply, "logs", 0));
    if (json_get_int(reply, "gaps", 0) > 0)
        output_print(stdout, STYLE_YELLOW, "gaps      %" PRId64 "; `brig log` shows them\n",
                     json_get_int(reply, "gaps", 0));
    show_signatures(reply);
    if (json_get_string(reply, "head"))
        output_print(stdout, STYLE_PLAIN, "head      %s\n", json_get_string(reply, "head"));
}

static bool is_tampered(const struct json *reply)
{
    return !json_get_bool(reply, "intact");
}

static void show_key(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    output_print(stdout, STYLE_PLAIN, "receipts are now signed with key %s in %s\n",
                 json_get_string(reply, "key"), json_get_string(reply, "keyFile"));
}

static const struct param log_params[] = {{"AGENT", "agent", PARAM_OPTIONAL}, {0}};

static const struct flag log_flags[] = {
    {"follow", 'f', NULL, "follow", "keep showing receipts as they are written"},
    {"tail", 0, "N", "tail", "start with the last N"},
    {0},
};

static const struct flag verify_flags[] = {
    {"head", 0, "HASH", "head", "require a head that an earlier check printed"},
    {0},
};

static const struct flag keygen_flags[] = {
    {"force", 0, NULL, "force", "replace the present key"},
    {0},
};

const struct verb receipts_verbs[] = {
    {"log", "show what sandboxes were given and did", VERB_ADDRESSES | VERB_REPORTS, log_params,
     log_flags, "log", .run = run_log},
    {"receipts verify", "check that no receipt or log has been changed", VERB_REPORTS, NULL,
     verify_flags, "receipts.verify", .show = show_verdict, .is_bad_news = is_tampered},
    {"receipts keygen", "make a key that signs receipts from now on", VERB_REPORTS, NULL,
     keygen_flags, "receipts.keygen", .show = show_key},
    {0},
};
