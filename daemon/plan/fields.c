#include "daemon/plan/fields.h"

#include "daemon/plan/plan.h"
#include "proto/setting.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FROM(id) (1 + SETTING_##id)
#define RECORDS(owner, array, count, record_fields)                                   \
    PLAN_RECORDS, offsetof(owner, array), .count_offset = offsetof(owner, count),     \
                                          .record_size = sizeof *((owner *)0)->array, \
                                          .fields = (record_fields)

const char *const ability_names[] = {
    "vm",          "window",   "choose-rootfs", "pull",      "limit-memory",   "limit-cpus",
    "limit-pids",  "separate", "name-peers",    "publish",   "filter-network", "broker",
    "bridge",      "docker",   "avoid-root",    "lock-root", "confine-root",   "mask",
    "watch-files", "overlay",  "freeze",        "persist",   "pass-status",    "filter-terminal",
    NULL,
};
const char *const isolation_names[] = {"container", "vm", NULL};
const char *const net_mode_names[] = {"offline", "isolated", "shared", NULL};
const char *const net_egress_names[] = {"locked", "standard", "open", NULL};

/* clang-format off */
#define AT(member) offsetof(struct runtime_plan, member)
static const struct plan_field runtime_fields[] = {
    {"name", PLAN_TEXT, AT(name)},
    {"program", PLAN_TEXT, AT(program), .effect = PLAN_HARMLESS},
    {"abilities", PLAN_BITS, AT(abilities), .effect = PLAN_HARMLESS, .names = ability_names},
    {"pull", PLAN_TEXT, AT(pull), FROM(PULL), .effect = PLAN_HARMLESS},
    {"containerdRuntime", PLAN_TEXT, AT(containerd_runtime)},
    {"hypervisor", PLAN_TEXT, AT(hypervisor)},
    {"gatewaySocket", PLAN_TEXT, AT(gateway_socket), FROM(GATEWAY_SOCK)},
    {"rootfsType", PLAN_TEXT, AT(rootfs_type), FROM(ROOTFS_TYPE)},
    {"bootAssets", PLAN_TEXT, AT(boot_assets), FROM(BOOT_ASSETS)},
    {"bootAssetsRef", PLAN_TEXT, AT(boot_assets_ref), FROM(BOOT_ASSETS_REF)},
    {"windowTitle", PLAN_TEXT, AT(window_title), .effect = PLAN_HARMLESS},
    {"genericBoot", PLAN_SWITCH, AT(generic_boot)},
    {"envInArgv", PLAN_SWITCH, AT(env_in_argv), FROM(ENV_ARGV), .effect = PLAN_HARMLESS},
    {"readyTimeoutSeconds", PLAN_NUMBER, AT(ready_timeout_s), FROM(READY_TIMEOUT),
        .effect = PLAN_HARMLESS},
    {0},
};
#undef AT

static const struct plan_field volume_fields[] = {
    {"kind", PLAN_CHOICE, offsetof(struct volume, kind), .names = NAMES("tmpfs", "hostmount")},
    {"path", PLAN_TEXT, offsetof(struct volume, path)},
    {"sizeBytes", PLAN_NUMBER, offsetof(struct volume, size_bytes)},
    {"file", PLAN_SWITCH, offsetof(struct volume, file)},
    {0},
};

static const struct plan_field view_mount_fields[] = {
    {"path", PLAN_TEXT, offsetof(struct view_mount, path)},
    {"readOnly", PLAN_SWITCH, offsetof(struct view_mount, read_only)},
    {0},
};

#define AT(member) offsetof(struct view_plan, member)
static const struct plan_field view_fields[] = {
    {"project", PLAN_TEXT, AT(project)},
    {"review", PLAN_SWITCH, AT(review)},
    {"sharesCaches", PLAN_SWITCH, AT(shares_caches)},
    {"cacheDir", PLAN_TEXT, AT(cache_dir), .effect = PLAN_HARMLESS},
    {"mounts", RECORDS(struct view_plan, mounts, mount_count, view_mount_fields)},
    {"excludes", PLAN_TEXTS, AT(excludes)},
    {"exposed", PLAN_TEXTS, AT(exposed)},
    {0},
};
#undef AT

#define AT(member) offsetof(struct net_plan, member)
const struct plan_field plan_network_fields[] = {
    {"mode", PLAN_CHOICE, AT(mode), FROM(NETWORK), .names = net_mode_names},
    {"egress", PLAN_CHOICE, AT(egress), FROM(EGRESS), .names = net_egress_names},
    {"allow", PLAN_TEXTS, AT(allow), .effect = PLAN_LIVE},
    {"deny", PLAN_TEXTS, AT(deny), .effect = PLAN_LIVE},
    {"agentHosts", PLAN_TEXTS, AT(agent_hosts), .effect = PLAN_LIVE},
    {"loginHosts", PLAN_TEXTS, AT(login_hosts), .effect = PLAN_LIVE},
    {"publish", PLAN_TEXTS, AT(publish), .effect = PLAN_LIVE},
    {"hostPorts", PLAN_TEXTS, AT(host_ports), .effect = PLAN_LIVE},
    {0},
};
#undef AT

static const struct plan_field secret_file_fields[] = {
    {"secret", PLAN_TEXT, offsetof(struct secret_file, secret)},
    {"path", PLAN_TEXT, offsetof(struct secret_file, path)},
    {0},
};

static const struct plan_field brokered_fields[] = {
    {"name", PLAN_TEXT, offsetof(struct brokered_variable, name)},
    {"hosts", PLAN_TEXTS, offsetof(struct brokered_variable, hosts)},
    {0},
};

static const struct plan_field credential_fields[] = {
    {"files", RECORDS(struct credential_plan, files, file_count, secret_file_fields)},
    {"brokered", RECORDS(struct credential_plan, brokered, brokered_count, brokered_fields)},
    {0},
};

static const struct plan_field bridge_fields[] = {
    {"sshAgent", PLAN_SWITCH, offsetof(struct bridge_plan, ssh_agent), FROM(SSH_AGENT)},
    {"mcp", PLAN_TEXTS, offsetof(struct bridge_plan, mcp), FROM(MCP)},
    {0},
};

#define AT(member) offsetof(struct plan_mount, member)
static const struct plan_field mount_fields[] = {
    {"kind", PLAN_CHOICE, AT(kind),
        .names = NAMES("workspace", "memory", "persisted", "project", "directory", "cache")},
    {"source", PLAN_TEXT, AT(source)},
    {"target", PLAN_TEXT, AT(target)},
    {"readOnly", PLAN_SWITCH, AT(read_only)},
    {"file", PLAN_SWITCH, AT(is_file)},
    {"sizeBytes", PLAN_NUMBER, AT(size_bytes)},
    {0},
};
#undef AT

#define AT(member) offsetof(struct plan, member)
const struct plan_field plan_fields[] = {
    {"sandbox", PLAN_TEXT, AT(sandbox)},
    {"profile", PLAN_TEXT, AT(profile)},
    {"runtime", PLAN_GROUP, AT(runtime), .fields = runtime_fields},
    {"isolation", PLAN_CHOICE, AT(isolation), .names = isolation_names},
    {"emulated", PLAN_SWITCH, AT(emulated), .word = "isolation"},
    {"isolationNote", PLAN_TEXT, AT(isolation_note), .effect = PLAN_HARMLESS},
    {"unenforced", PLAN_TEXTS, AT(unenforced), .effect = PLAN_HARMLESS},
    {"image", PLAN_TEXT, AT(image), FROM(IMAGE)},
    {"memoryMb", PLAN_NUMBER, AT(memory_mb), FROM(MEM), .word = "memory"},
    {"cpus", PLAN_NUMBER, AT(cpus), FROM(CPUS)},
    {"pidsMax", PLAN_NUMBER, AT(pids_max)},
    {"workspace", PLAN_TEXT, AT(workspace)},
    {"guestHome", PLAN_TEXT, AT(guest_home), .word = "home"},
    {"runAsRoot", PLAN_SWITCH, AT(run_as_root), .word = "user"},
    {"sudo", PLAN_SWITCH, AT(sudo)},
    {"docker", PLAN_SWITCH, AT(docker), FROM(DOCKER)},
    {"volumes", RECORDS(struct plan, volumes, volume_count, volume_fields)},
    {"view", PLAN_GROUP, AT(view), .fields = view_fields, .word = PLAN_WORD_FILES},
    {"network", PLAN_GROUP, AT(network), .fields = plan_network_fields},
    {"credentials", PLAN_GROUP, AT(credentials), .fields = credential_fields},
    {"bridge", PLAN_GROUP, AT(bridge), .fields = bridge_fields,
        .word = "SSH agent or MCP servers"},
    {"mounts", RECORDS(struct plan, mounts, mount_count, mount_fields), .effect = PLAN_DERIVED},
    {0},
};
#undef AT
/* clang-format on */
