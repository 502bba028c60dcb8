#include "cli/verbs/receipts_timeline.h"

#include "cli/output.h"
#include "common/text.h"

#include <string.h>

enum {
    LIST_SHOWN_MAX = 8
};

/* How a kind of receipt reads. In each phrase, {a.b} stands for a member of its details; a phrase
 * is left out when that member is absent, false or empty. Other kinds show all that they have. */
static const struct wording {
    const char *kind;
    const char *const phrases[12];
} wordings[] = {
    {"boot",
     {"{outcome}", ": {plan.isolation}", ", network {plan.network.mode}",
      ", egress {plan.network.egress}", ", workspace {plan.workspace}",
      ", project {plan.view.project}", ", under review{?plan.view.review}",
      ", image {image.reference}", " {image.digest}"}},
    {"exec", {"brig {how}", " in {dir}", " with --danger{?danger}"}},
    {"attach", {"command {id}", " on a terminal{?terminal}"}},
    {"detach", {"command {id}", " ended with status {status}"}},
    {"egress",
     {"{decision}", " {host}", ":{port}", " ({reason})", ", after {skipped} that are not listed"}},
    {"stop", {"{reason}"}},
    {"exit", {"{reason}", ", status {status}"}},
    {"approval", {"{decision}", " {approval}", ": {subject}", " ({reason})"}},
    {"mcp", {"{decision}", " {subject}", "; see {log}"}},
    {"policy", {"{action}", " {subject}"}},
    {"apply", {"{files}", " and {omitted} more", ", branch {branch}"}},
    {"discard", {"{files}", " and {omitted} more"}},
    {"planted", {"{files}", " and {omitted} more"}},
    {"runbook.pin", {"{file}"}},
    {"runbook.start", {"{file}, approved", "; steps: {steps}", "; drift: {drift}"}},
    {"runbook.step",
     {"{step}", " {name}", ": {outcome}", ", status {status}", ", {durationMs} ms",
      ", log {log.file}"}},
    {"runbook.end", {"{outcome}", "; steps completed: {completed}"}},
    {"ledger.gap",
     {"without a receipt", "; could not be written: {unwritten}", "; too frequent: {throttled}",
      "; lost from the journal: {overwritten}"}},
    {"ledger.rotate", {"receipts before number {first} are deleted"}},
    {"ledger.handover", {"to key {to}"}},
    {"ledger.key", {"signing with {file}"}},
};

static void add_value(struct buffer *out, const struct json *value)
{
    if (value->text) {
        buffer_add(out, value->text, value->length);
        return;
    }
    if (!json_is(value, JSON_ARRAY)) {
        json_write(value, out);
        return;
    }
    for (size_t i = 0; i < value->count && i < LIST_SHOWN_MAX; i++) {
        buffer_add_text(out, i > 0 ? ", " : "");
        add_value(out, value->items[i]);
    }
    if (value->count > LIST_SHOWN_MAX)
        buffer_printf(out, " and %zu more", value->count - LIST_SHOWN_MAX);
}

static const struct json *find_member(const struct json *details, const char *path)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, path, "?.");
    for (size_t i = 0; i < names.count; i++)
        details = json_get(details, names.items[i]);

    bool is_false = json_is(details, JSON_BOOL) && text_equal(details->text, "false");
    bool is_empty = details && details->length == 0 && details->count == 0;
    return is_false || is_empty ? NULL : details;
}

/* {?a} is a condition that shows nothing itself. */
static void add_phrase(struct buffer *out, const char *phrase, const struct json *details)
{
    const char *opening = strchr(phrase, '{'), *closing = strchr(phrase, '}');
    if (!opening || !closing) {
        buffer_add_text(out, phrase);
        return;
    }
    AUTO_FREE char *path = text_slice(opening + 1, (size_t)(closing - opening - 1));
    const struct json *value = find_member(details, path);
    if (!value)
        return;
    buffer_add(out, phrase, (size_t)(opening - phrase));
    if (path[0] != '?')
        add_value(out, value);
    buffer_add_text(out, closing + 1);
}

static void add_summary(struct buffer *out, const char *kind, const struct json *details)
{
    for (size_t i = 0; i < ARRAY_COUNT(wordings); i++) {
        if (!text_equal(wordings[i].kind, kind))
            continue;
        for (const char *const *phrase = wordings[i].phrases; *phrase; phrase++)
            add_phrase(out, *phrase, details);
        return;
    }
    for (size_t i = 0; json_is(details, JSON_OBJECT) && i < details->count; i++) {
        if (text_equal(details->items[i]->key, "journalSeq"))
            continue;
        buffer_printf(out, "%s%s ", out->length > 0 ? ", " : "", details->items[i]->key);
        add_value(out, details->items[i]);
    }
}

static enum style style_of(const char *kind, const struct json *details)
{
    const char *outcome = json_get_string(details, "outcome");
    if (text_equal(json_get_string(details, "decision"), "deny") ||
        (outcome && !text_equal(outcome, "ok") && !text_equal(outcome, "started")))
        return STYLE_RED;
    return text_equal(kind, "planted") || text_equal(kind, "ledger.gap") ? STYLE_YELLOW
                                                                         : STYLE_PLAIN;
}

void receipts_timeline_print(const struct json *receipt)
{
    const char *kind = json_get_string(receipt, "kind");
    const char *sandbox = json_get_string(receipt, "sandbox");
    const struct json *details = json_get(receipt, "details");

    AUTO_FREE char *when = output_local_time(json_get_int(receipt, "time", 0));
    AUTO_BUFFER struct buffer summary = {0};
    add_summary(&summary, kind, details);
    AUTO_FREE char *line = text_printf("%-16s  %-8s  %s", sandbox ? sandbox : "-",
                                       kind ? kind : "-", buffer_text(&summary));
    AUTO_FREE char *printable = text_printable(text_trim(line));
    output_print(stdout, STYLE_DIM, "%s  ", when);
    output_print(stdout, style_of(kind, details), "%s\n", printable);
}
