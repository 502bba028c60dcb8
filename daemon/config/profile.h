/* A profile: all that brig knows about one agent, parsed and checked. It does not change once it is
 * made. Absent text is NULL, and `const` pointers last as long as the profile. */
#pragma once

#include "common/json.h"
#include "daemon/lib/volume.h"

#include <stdatomic.h>

#define PROFILE_SIZE_MAX (256 * KIB)

/* How a ref starts. */
#define REF_ENV "env."
#define REF_SECRET "secrets."

enum profile_kind {
    PROFILE_AGENT,
    PROFILE_SHELL,
    PROFILE_GUI,
};

enum origin_kind {
    ORIGIN_KEYCHAIN,
    ORIGIN_FILE,
    ORIGIN_ENV,
};

/* A place on the host from which `secret import` can fill a secret. */
struct secret_origin {
    enum origin_kind from;
    const char *service;
    const char *account;
    const char *path;
    const char *variable;
    const char *hint;
};

struct profile_secret {
    const char *name;
    bool required;
    const char *hint;
    const char *field;        /* the member of an imported JSON document that is the value */
    const char *expiry_field; /* the member that says when it expires */
    struct secret_origin *sources;
    size_t source_count;
};

/* A variable in the guest. `forward` entries are here too, after those of `env`. */
struct binding {
    const char *name;     /* with a trailing `*`, each of the caller's that starts so */
    const char *value;    /* a literal; otherwise there are refs */
    struct strlist refs;  /* "env.X" or "secrets.X"; the first that resolves wins */
    struct strlist hosts; /* if any, the value stays on the host and is sent to these alone */
    const char *when;     /* "secrets.X": it is bound only if that secret is stored */
};

struct credential_file {
    const char *ref;  /* "secrets.X" */
    const char *path; /* plain, relative to the guest's home, and on a tmpfs volume */
    int64_t mode;
};

/* A JSON file of the user's that the guest gets a copy of, with the variables that it refers to. */
struct host_file {
    const char *source;
    const char *path;           /* as for a credential file */
    const struct json *starter; /* for a user who has none; may be NULL */
    const struct json *set;     /* members that replace the file's own; may be NULL */
};

/* Something that `config push` copies from the profile's host_config_dir. */
struct config_path {
    const char *path;    /* a `*` matches within one name */
    struct strlist keys; /* if any, it is a JSON object and only these members are copied */
    bool memory;         /* only with --include-memory */
};

/* A file in the workspace that spares the user one of the agent's first-run screens. */
struct onboarding {
    const char *file;        /* plain, relative to the guest's home */
    const struct json *seed; /* for an absent or empty file: a string as it is, an object as JSON */
    /* Empty, or [outer, inner]: the file is JSON, and doc[outer][dir][inner] = true trusts dir. */
    struct strlist trust_key;
    /* For a file that is not JSON: lines that trust a directory, where {dir} stands for it as a
     * double-quoted string. They are appended unless the file has the first of them. */
    const char *trust_text;
};

struct profile {
    const char *name;
    int64_t version;
    const char *schema;
    struct strlist aliases;
    const char *description;
    enum profile_kind kind;
    bool reserved;    /* no named sandbox of another profile may take its sandbox's name */
    bool unpublished; /* it runs only with --image */

    const char *binary;
    struct strlist args; /* see profile_command for these three */
    struct strlist danger_args;
    struct strlist name_args;
    bool headless;
    const char *gui_title;

    /* One of the two, or for an unpublished profile perhaps neither. */
    const char *image;
    const struct json *build; /* a built-in recipe's name, or a recipe as an object */

    const char *guest_home; /* absolute */
    bool run_as_root;
    bool sudo;
    int64_t memory_mb;
    int64_t cpus;
    struct volume *volumes;
    size_t volume_count;

    struct profile_secret *secrets;
    size_t secret_count;
    struct binding *bindings;
    size_t binding_count;
    struct strlist deny;
    struct credential_file *files;
    size_t file_count;
    struct host_file *host_files;
    size_t host_file_count;
    struct strlist stale_credential_files; /* relative to the guest's home, like the next */
    struct strlist state_paths;

    struct strlist egress_hosts; /* the provider's, as --allow-host takes them */
    struct strlist login_hosts;  /* allowed too, and the guest may open them in a browser */

    struct onboarding *onboarding;
    size_t onboarding_count;
    /* Such as "~/.claude". --skills copies each project path below it to the same place below the
     * guest's home. */
    const char *host_config_dir;
    struct strlist project_paths;
    struct config_path *config_paths;
    size_t config_path_count;
    const char *note_file; /* where the agent reads that it is in a sandbox */

    const char *hypervisor;
    const char *rootfs_type;
    const char *runtime_bin;
    bool generic_boot;

    /* How the agent learns of the servers that --mcp offers; see daemon/bridge/agent_config.c. */
    bool mcp_file;
    const char *mcp_entry;
    const char *mcp_config;
    const char *mcp_variable;
    struct strlist mcp_args;

    char *path;         /* of the user's file; NULL for a built-in */
    struct buffer text; /* as it was written */
    struct json *document;
    atomic_uint references;
};

/* Returns a profile with one reference. `path` may be NULL. An error names the line. */
struct profile *profile_parse(const char *text, size_t length, const char *path,
                              struct error *error);

const struct profile *profile_retain(const struct profile *profile);
void profile_release(const struct profile *profile);

#define AUTO_PROFILE CLEANUP(profile_drop)
void profile_drop(const struct profile **variable);

/* The declared secret of this name, or NULL. */
const struct profile_secret *profile_find_secret(const struct profile *profile, const char *name);

/* Appends the agent's binary and the arguments that go before the user's own. `more` are those that
 * this sandbox calls for, and `display_name` may be NULL. A shell profile with no binary appends
 * nothing. Fails when `danger` is asked of an agent that has no such flag. */
bool profile_command(const struct profile *profile, const struct strlist *more, bool danger,
                     const char *display_name, struct strlist *argv, struct error *error);
