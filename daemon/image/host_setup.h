/* How this host reaches its package mirrors, as its own tools tell it. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

/* What the host does not have is NULL or empty. No URL here holds credentials. */
struct host_setup {
    char *ca_bundle;            /* a PEM file of all that the host trusts */
    struct strlist mirrors;     /* the URL of each repository of apt's and registry of npm's */
    char *npm_registry;         /* npm's default one */
    char *apt_proxy;            /* from apt's own configuration, not from the environment */
    char *npm_proxy;            /* likewise */
    struct strlist apt_options; /* lines of apt.conf that those mirrors need */
};

#define AUTO_HOST_SETUP CLEANUP(host_setup_clear)

void host_setup_clear(struct host_setup *setup);

/* `env` is the caller's. The tools' answers are kept in `cache_dir` until their configuration
 * changes, so as a rule this runs nothing. A tool that fails is taken to have no mirrors. */
void host_setup_load(struct host_setup *setup, const char *cache_dir, const struct strlist *env);

/* Just the bundle, as a new string: $SSL_CERT_FILE, else the distribution's; or NULL. */
char *host_setup_ca_bundle(const struct strlist *env);

/* The part of the caller's environment for a program that downloads on the host: PATH, HOME, the
 * XDG directories, proxies, certificates, and where registry logins are. */
void host_setup_tool_env(struct strlist *tool_env, const struct strlist *env);

/* The same, and what the credential helpers of registries read. These may be secrets, so it is only
 * for a program that logs in to a registry. */
void host_setup_registry_env(struct strlist *tool_env, const struct strlist *env);

/* The URLs from which apt gets Debian itself and its security updates, as new strings; NULL on
 * another distribution. This one is slow. */
void host_setup_debian_mirrors(const struct strlist *env, char **archive, char **security);
