/* A verb is a row: which words and flags it takes, the op that it sends, and how it shows the
 * reply. Parsing, help, completion and the reference all come from the rows. */
#pragma once

#include "common/json.h"

/* A word of the command line, and the request's field that it fills. */
enum param_kind {
    PARAM_REQUIRED,
    PARAM_OPTIONAL,
    PARAM_REST,      /* the remaining words, as an array; flags may come among them */
    PARAM_COMMAND,   /* the same, but the first of them ends brig's flags */
    PARAM_ARGUMENTS, /* the same, and a flag that is not brig's is the first of them */
};

struct param {
    const char *label; /* such as "AGENT" */
    const char *field;
    enum param_kind kind;
};

/* Whether the words that fill it are the guest's, so that brig's flags must come before them. */
bool param_ends_flags(const struct param *param);

/* A flag of one verb's own. It fills `field` with its value, or with true if it takes none. */
struct flag {
    const char *name;
    char letter;
    const char *value_name;
    const char *field;
    const char *summary;
};

enum verb_trait {
    VERB_ADDRESSES = 1 << 0,  /* takes --name, --here and --project, which pick a sandbox */
    VERB_CONFIGURES = 1 << 1, /* takes every setting's flag */
    VERB_REPORTS = 1 << 2,    /* takes --json, which prints the reply in place of `show` */
    VERB_CONFIRMS = 1 << 3,   /* takes -y, which agrees to whatever the daemon would ask */
    VERB_ATTACHES = 1 << 4,   /* fails with status 125 */
    VERB_UNLISTED = 1 << 5,   /* another spelling of a verb, left out of help */
    VERB_EVERYDAY = 1 << 6,   /* listed by `brig` alone */
};

struct invocation {
    const struct verb *verb;
    struct json *request; /* op, env, cwd, options, and the fields that words and flags filled */
    bool json;
    bool quiet;
    bool yes;
    int exit_status; /* a verb that succeeds may still set this */
    /* Gets each line that the op sends before its reply, other than progress. */
    void (*on_line)(struct invocation *invocation, const struct json *line);
    struct client *client;
};

/* Each area has a table of these that ends with a zeroed row, and verb.c lists the tables. */
struct verb {
    const char *name; /* one word or two: "ls", "secret create" */
    const char *summary;
    unsigned traits;
    const struct param *params; /* both lists end with a zeroed row, and may be NULL */
    const struct flag *flags;
    const char *op;

    /* All optional. `prepare` may change the request before it is sent. A verb with `run` does
     * everything itself, by way of client_call. */
    bool (*prepare)(struct invocation *invocation, struct error *error);
    void (*show)(struct invocation *invocation, const struct json *reply);
    bool (*run)(struct invocation *invocation, struct error *error);
    bool (*is_bad_news)(const struct json *reply); /* shown as usual, but brig exits with 1 */
};

/* The params of a verb that takes just a profile. */
extern const struct param verb_agent_params[];

/* Every verb in turn; NULL past the last. */
const struct verb *verb_at(size_t index);

/* Finds the verb that the words start with, and says how many of them name it. */
const struct verb *verb_find(char *const *words, size_t *used, struct error *error);

/* The second word of a verb in this group, such as "ls" for "image"; NULL for any other verb. */
const char *verb_in_group(const struct verb *verb, const char *group);
