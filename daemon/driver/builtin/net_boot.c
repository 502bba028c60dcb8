#include "daemon/driver/builtin/net_boot.h"

#include "common/path.h"
#include "daemon/image/host_setup.h"
#include "daemon/lib/proxy_env.h"
#include "daemon/lib/yaml.h"
#include "specs/specs.h"

static bool add_standard_hosts(struct json *boot, struct error *error)
{
    const struct spec *spec = spec_find("hosts.yaml");
    AUTO_JSON struct json *groups = yaml_parse(spec->text, spec->length, error);
    AUTO_STRLIST struct strlist hosts = {0};

    if (!groups)
        return error_wrap(error, "%s", spec->path);
    for (size_t i = 0; i < json_count(groups); i++)
        json_to_strings(groups->items[i], &hosts);
    json_add(boot, "standardHosts", json_new_strings(&hosts));
    return true;
}

static struct json *describe_proxies(const struct strlist *env, const struct host_setup *setup)
{
    struct json *proxies = json_new(JSON_OBJECT);
    json_set_string(proxies, "https", proxy_env_get(env, "https_proxy"));
    json_set_string(proxies, "http", proxy_env_get(env, "http_proxy"));
    json_set_string(proxies, "bypass", proxy_env_get(env, "no_proxy"));
    json_set_string(proxies, "apt", setup->apt_proxy);
    json_set_string(proxies, "npm", setup->npm_proxy);
    json_set_string(proxies, "npmRegistry", setup->npm_registry);
    return proxies;
}

struct json *net_boot_make(const struct sandbox_handle *handle, const struct net_plan *plan,
                           const struct strlist *image_mirrors, struct error *error)
{
    AUTO_JSON struct json *boot = json_new(JSON_OBJECT);
    AUTO_HOST_SETUP struct host_setup setup = {0};
    AUTO_FREE char *peer_dir = path_join(handle->state_dir, "peers");

    if (plan->mode == NET_OFFLINE)
        return STEAL(boot);

    host_setup_load(&setup, handle->state_dir, handle->env);
    json_set_string(boot, "caBundle", setup.ca_bundle);
    json_add(boot, "proxies", describe_proxies(handle->env, &setup));
    if (plan->mode == NET_SHARED)
        json_set_string(boot, "peerDir", peer_dir);
    if (plan->egress == EGRESS_LOCKED)
        return STEAL(boot);

    /* Open egress gets these too, so that it never reaches less than standard does on a network
     * where they have private addresses. */
    strlist_extend(&setup.mirrors, image_mirrors);
    json_add(boot, "mirrors", json_new_strings(&setup.mirrors));
    return add_standard_hosts(boot, error) ? STEAL(boot) : NULL;
}
