#include "daemon/config/profile_fields.h"

#include "daemon/config/profile.h"
#include "daemon/config/profile_rules.h"
#include "daemon/lib/net_rule.h"
#include "daemon/lib/secret.h"

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

static const struct form_field origin_fields[] = {
    {"from", FORM_CHOICE, offsetof(struct secret_origin, from), "keychain, file or env",
     .required = true, CHOICES("keychain", "file", "env")},
    {"service", FORM_TEXT, offsetof(struct secret_origin, service), "the keychain item's service"},
    {"account", FORM_TEXT, offsetof(struct secret_origin, account), "the keychain item's account"},
    {"path", FORM_TEXT, offsetof(struct secret_origin, path), "the file, such as ~/.agent/login",
     .check = rule_host_path},
    {"var", FORM_TEXT, offsetof(struct secret_origin, variable), "the environment variable",
     .check = rule_variable},
    {"hint", FORM_TEXT, offsetof(struct secret_origin, hint), "shown when this source is empty"},
    {0},
};

static const struct form origin_form = {"a source", origin_fields, sizeof(struct secret_origin),
                                        .finish = rule_origin};

static const struct form_field secret_fields[] = {
    {"name", FORM_TEXT, offsetof(struct profile_secret, name), "its name in the store",
     .required = true, .check = secret_check_name},
    {"required", FORM_SWITCH, offsetof(struct profile_secret, required),
     "whether a run fails without it; true unless given"},
    {"hint", FORM_TEXT, offsetof(struct profile_secret, hint), "shown when it is missing"},
    {"field", FORM_TEXT, offsetof(struct profile_secret, field),
     "import only this member of a JSON document, at any depth"},
    {"expiryField", FORM_TEXT, offsetof(struct profile_secret, expiry_field),
     "the JSON member that says when it expires"},
    {"sources", FORM_RECORDS, offsetof(struct profile_secret, sources),
     "where `secret import` looks on the host, in order", .form = &origin_form,
     .count_offset = offsetof(struct profile_secret, source_count)},
    {0},
};

static const struct form secret_form = {
    "a secret",
    secret_fields,
    sizeof(struct profile_secret),
    .defaults = &(const struct profile_secret){.required = true},
    .shorthand = "name",
    .finish = rule_secret,
};

static const struct form_field binding_fields[] = {
    {"name", FORM_TEXT, offsetof(struct binding, name), "the variable in the guest",
     .required = true, .check = rule_variable},
    {"value", FORM_TEXT, offsetof(struct binding, value), "a literal value, never a secret",
     .may_be_empty = true},
    {"ref", FORM_ENTRY, offsetof(struct binding, refs), "env.NAME, or a declared secrets.NAME"},
    {"refs", FORM_TEXTS, offsetof(struct binding, refs),
     "several refs; the first with a value wins"},
    {"hosts", FORM_TEXTS, offsetof(struct binding, hosts),
     "keep the value on the host, and send it to these hosts alone", .check = net_rule_check},
    {"when", FORM_TEXT, offsetof(struct binding, when),
     "bind it only if this secrets.NAME is stored"},
    {0},
};

static const struct form binding_form = {"a binding", binding_fields, sizeof(struct binding),
                                         .finish = rule_binding};

static const struct form_field forward_fields[] = {
    {"name", FORM_TEXT, offsetof(struct binding, name), "a trailing * matches a prefix",
     .required = true, .check = rule_variable_pattern},
    {0},
};

static const struct form forward_form = {"a forwarded variable", forward_fields,
                                         sizeof(struct binding), .shorthand = "name",
                                         .finish = rule_forward};

static const struct form_field volume_fields[] = {
    {"kind", FORM_CHOICE, offsetof(struct volume, kind),
     "tmpfs, or hostmount for what persists below one", .required = true,
     CHOICES("tmpfs", "hostmount")},
    {"path", FORM_TEXT, offsetof(struct volume, path), "relative to the guest's home",
     .required = true, .check = rule_relative_path},
    {"size", FORM_SIZE, offsetof(struct volume, size_bytes), "of a tmpfs; 64m unless given"},
    {"file", FORM_SWITCH, offsetof(struct volume, file), "the hostmount is a file"},
    {0},
};

static const struct form volume_form = {"a volume", volume_fields, sizeof(struct volume),
                                        .finish = rule_volume};

static const struct form_field file_fields[] = {
    {"ref", FORM_TEXT, offsetof(struct credential_file, ref), "a declared secrets.NAME",
     .required = true},
    {"path", FORM_TEXT, offsetof(struct credential_file, path),
     "relative to the guest's home, on a tmpfs", .required = true, .check = rule_relative_path},
    {"mode", FORM_MODE, offsetof(struct credential_file, mode), "\"0600\" unless given"},
    {0},
};

static const struct form file_form = {"a file", file_fields, sizeof(struct credential_file),
                                      .defaults = &(const struct credential_file){.mode = 0600},
                                      .finish = rule_file};

static const struct form_field host_file_fields[] = {
    {"source", FORM_TEXT, offsetof(struct host_file, source), "the file on the host",
     .required = true, .check = rule_host_path},
    {"path", FORM_TEXT, offsetof(struct host_file, path),
     "relative to the guest's home, on a tmpfs", .required = true, .check = rule_relative_path},
    {"starter", FORM_TREE, offsetof(struct host_file, starter),
     "a mapping to write on the host if the file is missing"},
    {"set", FORM_TREE, offsetof(struct host_file, set),
     "a mapping of members that replace the file's own"},
    {0},
};

static const struct form host_file_form = {"a host file", host_file_fields,
                                           sizeof(struct host_file), .finish = rule_host_file};

static const struct form_field config_path_fields[] = {
    {"path", FORM_TEXT, offsetof(struct config_path, path), "a * matches within one name",
     .required = true, .check = rule_relative_path},
    {"keys", FORM_TEXTS, offsetof(struct config_path, keys),
     "copy only these members of a JSON file"},
    {"memory", FORM_SWITCH, offsetof(struct config_path, memory), "only with --include-memory"},
    {0},
};

static const struct form config_path_form = {"a configuration path", config_path_fields,
                                             sizeof(struct config_path), .shorthand = "path"};

static const struct form_field onboarding_fields[] = {
    {"file", FORM_TEXT, offsetof(struct onboarding, file), "relative to the guest's home",
     .required = true, .check = rule_relative_path},
    {"seed", FORM_TREE, offsetof(struct onboarding, seed),
     "written when the file is absent: text, or a mapping as JSON"},
    {"trustKey", FORM_TEXTS, offsetof(struct onboarding, trust_key),
     "[outer, inner]: sets doc[outer][dir][inner] = true in a JSON file"},
    {"trustText", FORM_TEXT, offsetof(struct onboarding, trust_text),
     "lines to append that trust {dir}, for a file that is not JSON"},
    {0},
};

static const struct form onboarding_form = {"an onboarding file", onboarding_fields,
                                            sizeof(struct onboarding), .may_stand_alone = true,
                                            .finish = rule_onboarding};

#define AT(member) offsetof(struct profile, member)

/* The order matters: a rule may refer only to the fields above its own. */
static const struct form_field profile_fields[] = {
    {"name", FORM_TEXT, AT(name), "what `brig run` calls it", .required = true,
     .check = rule_profile_name},
    {"version", FORM_NUMBER, AT(version), "of this file format; 1 unless given", .min = 1,
     .max = 1},
    {"$schema", FORM_TEXT, AT(schema), "for editors; brig ignores it"},
    {"aliases", FORM_TEXTS, AT(aliases), "other names for it", .check = rule_profile_name},
    {"desc", FORM_TEXT, AT(description), "one line for `brig profiles`", .may_be_empty = true},
    {"kind", FORM_CHOICE, AT(kind), "agent, shell or gui; agent unless given",
     CHOICES("agent", "shell", "gui")},
    {"binary", FORM_TEXT, AT(binary), "the agent's program in the guest"},
    {"args", FORM_TEXTS, AT(args), "arguments that it always gets", .may_be_empty = true},
    {"dangerArgs", FORM_TEXTS, AT(danger_args), "arguments that --danger adds",
     .may_be_empty = true},
    {"nameArgs", FORM_TEXTS, AT(name_args), "arguments that --name adds, with the name for {name}"},
    {"headless", FORM_SWITCH, AT(headless), "the agent can run without a terminal"},
    {"guiTitle", FORM_TEXT, AT(gui_title), "the window's title, for kind gui"},

    {"image", FORM_TEXT, AT(image), "an image reference; give this or build"},
    {"build", FORM_TREE, AT(build), "a built-in recipe's name, or {from, packages, run, env}"},
    {"unpublished", FORM_SWITCH, AT(unpublished), "there is no image, so a run needs --image"},
    {"guestHome", FORM_TEXT, AT(guest_home), "where the guest sees the workspace", .required = true,
     .check = rule_guest_home},
    {"mem", FORM_NUMBER, AT(memory_mb), "memory in MB, such as 4096", .required = true, .min = 16,
     .max = 16777216},
    {"cpus", FORM_NUMBER, AT(cpus), "the number of CPUs", .required = true, .min = 1, .max = 4096},
    {"runAsRoot", FORM_SWITCH, AT(run_as_root), "true unless given when the home is below /root"},
    {"sudo", FORM_SWITCH, AT(sudo), "false locks root in the guest"},
    {"volumes", FORM_RECORDS, AT(volumes), "parts of the home that stay in memory",
     .form = &volume_form, .count_offset = AT(volume_count)},

    {"secrets", FORM_RECORDS, AT(secrets),
     "the stored secrets that it may use, as names or mappings", .form = &secret_form,
     .count_offset = AT(secret_count)},
    {"env", FORM_RECORDS, AT(bindings), "variables in the guest", .form = &binding_form,
     .count_offset = AT(binding_count)},
    {"forward", FORM_RECORDS, AT(bindings), "names of variables to take from the caller",
     .form = &forward_form, .count_offset = AT(binding_count)},
    {"deny", FORM_TEXTS, AT(deny), "variables that are never bound",
     .check = rule_variable_pattern},
    {"files", FORM_RECORDS, AT(files), "secrets that the guest gets as files", .form = &file_form,
     .count_offset = AT(file_count)},
    {"hostFiles", FORM_RECORDS, AT(host_files),
     "JSON files of the host's that the guest gets, with their $VARIABLES", .form = &host_file_form,
     .count_offset = AT(host_file_count)},
    {"staleCredentialFiles", FORM_TEXTS, AT(stale_credential_files),
     "credential files to warn of if they are in the workspace", .check = rule_relative_path},
    {"hostCredential", FORM_RETIRED, 0,
     "declare it under \"secrets\" with \"sources\", and run `brig secret import`"},

    {"egressHosts", FORM_TEXTS, AT(egress_hosts), "the provider's hosts, which every policy allows",
     .check = net_rule_check},
    {"loginHosts", FORM_TEXTS, AT(login_hosts), "hosts whose links open in the host's browser",
     .check = net_rule_check},

    {"onboarding", FORM_RECORDS, AT(onboarding), "one file or several that skip first-run screens",
     .form = &onboarding_form, .count_offset = AT(onboarding_count)},
    {"hostConfigDir", FORM_TEXT, AT(host_config_dir), "the agent's directory on the host",
     .check = rule_host_path},
    {"projectPaths", FORM_TEXTS, AT(project_paths), "what --skills copies from that directory",
     .check = rule_relative_path},
    {"configPaths", FORM_RECORDS, AT(config_paths), "what `config push` copies from that directory",
     .form = &config_path_form, .count_offset = AT(config_path_count)},
    {"noteFile", FORM_TEXT, AT(note_file), "where to tell the agent that it is in a sandbox",
     .check = rule_relative_path},
    {"statePaths", FORM_TEXTS, AT(state_paths), "where the agent keeps its state, for reference"},

    {"mcpEntry", FORM_TEXT, AT(mcp_entry), "the configuration of one --mcp server, called {name}"},
    {"mcpConfig", FORM_TEXT, AT(mcp_config), "the text around those {entries}, which commas join"},
    {"mcpFile", FORM_SWITCH, AT(mcp_file), "put that text in a read-only file in the guest"},
    {"mcpVariable", FORM_TEXT, AT(mcp_variable), "a variable for that text, or for the file's path",
     .check = rule_variable},
    {"mcpArgs", FORM_TEXTS, AT(mcp_args), "arguments that --mcp adds, with the same for {config}"},

    {"reserved", FORM_SWITCH, AT(reserved), "no named sandbox may take this profile's name"},
    {"hypervisor", FORM_WORD, AT(hypervisor), "for hull: vz, hvi or qemu",
     CHOICES("vz", "hvi", "qemu")},
    {"rootfsType", FORM_WORD, AT(rootfs_type), "for a VM: block, virtiofs or 9pfs",
     CHOICES("block", "virtiofs", "9pfs")},
    {"genericBoot", FORM_SWITCH, AT(generic_boot), "the image has no kernel of its own"},
    {"runtimeBin", FORM_TEXT, AT(runtime_bin), "the external runtime's program"},
    {0},
};

_Static_assert(ARRAY_COUNT(profile_fields) <= FORM_FIELDS_MAX, "too many fields for one form");

const struct form profile_form = {"a profile", profile_fields, sizeof(struct profile),
                                  .defaults = &(const struct profile){.version = 1, .sudo = true},
                                  .finish = rule_profile};
