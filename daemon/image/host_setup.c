#include "daemon/image/host_setup.h"

#include "common/child.h"
#include "common/digest.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/json.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/lib/proxy_env.h"
#include "daemon/lib/stored.h"
#include "daemon/lib/url.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

#define CACHE_NAME "host-setup.json"
#define FILE_SIZE_MAX (1 * MIB)

enum {
    TOOL_TIMEOUT_MS = 30 * 1000,
    SIGNAL_STATUS_BASE = 128,
};

static const struct stored_format cache_format = {.version = 1, .size_max = FILE_SIZE_MAX};

static const char *const ca_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch, Alpine */
    "/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora */
    "/etc/ssl/ca-bundle.pem",             /* openSUSE */
    "/etc/ssl/cert.pem",                  /* macOS */
};

/* Files and directories whose contents decide what the tools answer. */
static const char *const system_configuration[] = {
    "/etc/apt/apt.conf", "/etc/apt/apt.conf.d", "/etc/apt/sources.list", "/etc/apt/sources.list.d",
    "/etc/apt/mirrors",  "/etc/npmrc",          "/usr/etc/npmrc",        "/usr/local/etc/npmrc",
};

/* Likewise variables. */
static const char *const configuration_variables[] = {"APT_CONFIG", "npm_config_*", "NPM_CONFIG_*",
                                                      NULL};

/* A frozen or lagging mirror needs these. No other option of apt's is any business of a guest's. */
static const char *const mirror_options[] = {"Acquire::Check-Valid-Until ", "Acquire::Check-Date "};

void host_setup_clear(struct host_setup *setup)
{
    free(setup->ca_bundle);
    free(setup->npm_registry);
    free(setup->apt_proxy);
    free(setup->npm_proxy);
    strlist_clear(&setup->mirrors);
    strlist_clear(&setup->apt_options);
    *setup = (struct host_setup){0};
}

char *host_setup_ca_bundle(const struct strlist *env)
{
    const char *chosen = env_get(env, "SSL_CERT_FILE");
    if (chosen && chosen[0] == '/' && access(chosen, R_OK) == 0)
        return text_copy(chosen);
    for (size_t i = 0; i < ARRAY_COUNT(ca_bundles); i++) {
        if (access(ca_bundles[i], R_OK) == 0)
            return text_copy(ca_bundles[i]);
    }
    return NULL;
}

void host_setup_tool_env(struct strlist *tool_env, const struct strlist *env)
{
    static const char *const names[] = {
        "PATH",
        "HOME",
        "XDG_*",
        "DBUS_SESSION_BUS_ADDRESS",
        PROXY_ENV_ALL,
        "SSL_CERT_*",
        "REGISTRY_AUTH_FILE",
        "DOCKER_CONFIG",
        "CONTAINERS_*",
        NULL,
    };
    env_copy(tool_env, env, names);
}

void host_setup_registry_env(struct strlist *tool_env, const struct strlist *env)
{
    static const char *const names[] = {
        "AWS_*",      "AZURE_*",
        "CLOUDSDK_*", "GOOGLE_APPLICATION_CREDENTIALS",
        "GNUPGHOME",  "PASSWORD_STORE_DIR",
        NULL,
    };
    host_setup_tool_env(tool_env, env);
    env_copy(tool_env, env, names);
}

/* A tool's output; nothing if it is absent or fails. It runs in / so that it cannot read the
 * configuration of a project, which a guest can write. Returns false if it was cut off, and so
 * might yet answer another time. */
static bool ask(const struct strlist *env, const char *const *words, struct buffer *answer)
{
    AUTO_ERROR struct error error = {0};
    char *program = program_find(words[0], words[0], env, &error);
    if (!program)
        return true;

    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist tool_env = {0};
    strlist_take(&argv, program);
    strlist_add_array(&argv, words + 1);
    env_copy(&tool_env, env, (const char *const[]){"PATH", "HOME", NULL});
    env_copy(&tool_env, env, configuration_variables);
    struct child_spec spec = {
        .argv = &argv, .env = &tool_env, .cwd = "/", .timeout_ms = TOOL_TIMEOUT_MS};
    CLEANUP(child_result_clear) struct child_result result = {0};
    bool ended = child_run(&spec, &result, &error) && result.status <= SIGNAL_STATUS_BASE;
    if (ended && result.status == 0)
        buffer_add(answer, buffer_text(&result.out), result.out.length);
    buffer_wipe(&result.out);
    return ended;
}

static bool ask_lines(const struct strlist *env, const char *const *words, struct strlist *lines)
{
    AUTO_BUFFER struct buffer answer = {0};
    bool ended = ask(env, words, &answer);
    strlist_split(lines, buffer_text(&answer), "\n");
    return ended;
}

static void add_url(struct strlist *urls, const char *text)
{
    AUTO_FREE char *url = url_public(text);
    if (url)
        strlist_add_unique(urls, url);
}

/* Cloud images name a file that lists their mirrors. */
static void add_repository(struct strlist *urls, const char *uri)
{
    const char *list = text_after(uri, "mirror+file:");
    if (!list) {
        add_url(urls, uri);
        return;
    }
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_FREE char *path = text_slice(list, strlen(list) - text_ends_with(list, "/"));
    if (file_read(path, FILE_SIZE_MAX, &text, &error))
        strlist_split(&lines, buffer_text(&text), "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        lines.items[i][strcspn(lines.items[i], " \t")] = '\0';
        add_url(urls, lines.items[i]);
    }
}

static char *debian_mirror(const struct strlist *lines, const char *label)
{
    AUTO_STRLIST struct strlist urls = {0};
    for (size_t i = 0; i < lines->count; i++) {
        const char *uri = text_after(lines->items[i], label);
        if (uri)
            add_repository(&urls, uri);
    }
    return urls.count ? text_copy(urls.items[0]) : NULL;
}

void host_setup_debian_mirrors(const struct strlist *env, char **archive, char **security)
{
    AUTO_STRLIST struct strlist lines = {0};
    ask_lines(env,
              (const char *const[]){"apt-get", "indextargets", "--format", "$(LABEL)|$(REPO_URI)",
                                    "Origin: Debian", NULL},
              &lines);
    *archive = debian_mirror(&lines, "Debian|");
    *security = debian_mirror(&lines, "Debian-Security|");
}

static bool learn_from_apt(struct host_setup *setup, const struct strlist *env)
{
    AUTO_STRLIST struct strlist uris = {0};
    bool ended = ask_lines(env,
                           (const char *const[]){"apt-get", "indextargets", "--no-release-info",
                                                 "--format", "$(REPO_URI)", NULL},
                           &uris);
    for (size_t i = 0; i < uris.count; i++)
        add_repository(&setup->mirrors, uris.items[i]);

    AUTO_STRLIST struct strlist options = {0};
    ended &= ask_lines(env, (const char *const[]){"apt-config", "dump", "Acquire", NULL}, &options);
    for (size_t i = 0; i < options.count; i++) {
        char *line = options.items[i];
        for (size_t k = 0; k < ARRAY_COUNT(mirror_options); k++) {
            if (strncasecmp(line, mirror_options[k], strlen(mirror_options[k])) == 0)
                strlist_add(&setup->apt_options, line);
        }
        AUTO_STRLIST struct strlist words = {0};
        strlist_split(&words, line, " \"");
        if (words.count > 1 && !setup->apt_proxy &&
            (strcasecmp(words.items[0], "Acquire::http::Proxy") == 0 ||
             strcasecmp(words.items[0], "Acquire::https::Proxy") == 0))
            setup->apt_proxy = url_public(words.items[1]);
    }
    return ended;
}

static bool learn_from_npm(struct host_setup *setup, const struct strlist *env)
{
    AUTO_BUFFER struct buffer answer = {0};
    AUTO_ERROR struct error error = {0};
    bool ended = ask(
        env, (const char *const[]){"npm", "config", "list", "--json", "--no-update-notifier", NULL},
        &answer);
    AUTO_JSON struct json *config = json_parse(buffer_text(&answer), answer.length, &error);
    buffer_wipe(&answer);
    if (!json_is(config, JSON_OBJECT))
        return ended;

    setup->npm_registry = url_public(json_get_string(config, "registry"));
    setup->npm_proxy = url_public(json_get_string(config, "https-proxy"));
    if (!setup->npm_proxy)
        setup->npm_proxy = url_public(json_get_string(config, "proxy"));
    add_url(&setup->mirrors, setup->npm_registry);
    for (size_t i = 0; i < config->count; i++) {
        if (text_ends_with(config->items[i]->key, ":registry"))
            add_url(&setup->mirrors, json_string(config->items[i]));
    }
    return true;
}

static void add_stamp(struct digest_stream *digest, const char *dir, const char *name)
{
    AUTO_FREE char *path = dir ? path_join(dir, name) : text_copy(name);
    struct file_stamp stamp = file_stamp_of(path);
    digest_add(digest, &stamp, sizeof stamp);
}

/* Changes whenever the tools' answers may have. */
static struct digest fingerprint(const struct strlist *env)
{
    AUTO_ERROR struct error absent = {0};
    struct digest_stream *digest = digest_start();
    for (size_t i = 0; i < ARRAY_COUNT(system_configuration); i++) {
        AUTO_STRLIST struct strlist names = {0};
        add_stamp(digest, NULL, system_configuration[i]);
        file_list(AT_FDCWD, system_configuration[i], &names, &absent);
        for (size_t k = 0; k < names.count; k++)
            add_stamp(digest, system_configuration[i], names.items[k]);
    }

    AUTO_STRLIST struct strlist variables = {0};
    env_copy(&variables, env, configuration_variables);
    for (size_t i = 0; i < variables.count; i++) {
        const char *value = strchr(variables.items[i], '=') + 1;
        digest_add(digest, variables.items[i], strlen(variables.items[i]) + 1);
        if (value[0] == '/' && !strstr(variables.items[i], "cache"))
            add_stamp(digest, NULL, value);
    }

    AUTO_FREE char *npm = program_find("npm", "npm", env, &absent);
    AUTO_FREE char *npm_dir = npm ? path_parent(npm) : NULL;
    if (npm) {
        add_stamp(digest, NULL, npm);
        add_stamp(digest, npm_dir, "../etc/npmrc");
        add_stamp(digest, env_get(env, "HOME"), ".npmrc");
    }
    return digest_finish(digest);
}

static bool read_cache(struct host_setup *setup, const char *path, const char *key)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *cache = stored_read(&cache_format, path, &error);
    if (!text_equal(json_get_string(cache, "fingerprint"), key))
        return false;

    json_to_strings(json_get(cache, "mirrors"), &setup->mirrors);
    json_to_strings(json_get(cache, "aptOptions"), &setup->apt_options);
    setup->npm_registry = text_copy(json_get_string(cache, "npmRegistry"));
    setup->apt_proxy = text_copy(json_get_string(cache, "aptProxy"));
    setup->npm_proxy = text_copy(json_get_string(cache, "npmProxy"));
    return true;
}

static void write_cache(const struct host_setup *setup, const char *path, const char *key)
{
    AUTO_JSON struct json *cache = stored_new(&cache_format);
    json_set_string(cache, "fingerprint", key);
    json_set(cache, "mirrors", json_new_strings(&setup->mirrors));
    json_set(cache, "aptOptions", json_new_strings(&setup->apt_options));
    json_set_string(cache, "npmRegistry", setup->npm_registry);
    json_set_string(cache, "aptProxy", setup->apt_proxy);
    json_set_string(cache, "npmProxy", setup->npm_proxy);

    AUTO_ERROR struct error only_slower = {0};
    stored_write(&cache_format, path, cache, FILE_VOLATILE, &only_slower);
}

void host_setup_load(struct host_setup *setup, const char *cache_dir, const struct strlist *env)
{
    *setup = (struct host_setup){.ca_bundle = host_setup_ca_bundle(env)};
    AUTO_FREE char *path = path_join(cache_dir, CACHE_NAME);
    struct digest key = fingerprint(env);
    if (read_cache(setup, path, key.hex))
        return;

    /* npm is slow to start, so of many boots that begin together only one asks it. */
    AUTO_ERROR struct error only_slower = {0};
    AUTO_FREE char *lock_path = text_printf("%s.lock", path);
    AUTO_CLOSE int lock = file_lock(lock_path, LOCK_EX, &only_slower);
    if (read_cache(setup, path, key.hex))
        return;
    bool knows_apt = learn_from_apt(setup, env);
    bool knows_npm = learn_from_npm(setup, env);
    if (knows_apt && knows_npm)
        write_cache(setup, path, key.hex);
}
