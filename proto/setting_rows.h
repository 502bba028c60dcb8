/* Every setting: its id, and then the members of its struct setting. setting.h includes this to
 * make the ids, and setting.c to make the table. */

/* clang-format off */
SETTING(WORKSPACE, "workspace", "workspace", 'w', SETTING_PATH, SETTING_REMEMBERED, "DIR",
    .summary = "the directory that is the guest's home; ~/brig/PROFILE by default")
SETTING(NAME, "name", .value_name = "brig-NAME",
    .summary = "the sandbox's name, in place of brig-PROFILE")
SETTING(PROJECT, "project", "project", 0, SETTING_PATH, SETTING_NOT_STORED, "DIR",
    .summary = "work on this directory, in a sandbox of its own")
SETTING(HERE, "here", "here", 0, SETTING_SWITCH, SETTING_NOT_STORED,
    .summary = "work on the current directory, in a sandbox of its own")
SETTING(HOME, "home", "home", CHOICES("shared", "hybrid", "isolated"),
    .traits = SETTING_REMEMBERED | SETTING_POLICY, .fallback = "isolated",
    .summary = "what a project's home shares with others: all, package caches or nothing")
SETTING(MOUNT, "mount", "mount", 0, SETTING_LIST,
    SETTING_REMEMBERED | SETTING_OF_PATHS, "DIR[:ro]",
    .summary = "add another host directory")
SETTING(EXCLUDE, "exclude", "exclude", 0, SETTING_LIST,
    SETTING_REMEMBERED | SETTING_ADDITIVE, "GLOBS",
    .summary = "hide these files of the project too")
SETTING(EXPOSE, "expose", "expose", 0, SETTING_LIST, SETTING_REMEMBERED, "PATH",
    .summary = "lift the hiding or protection of a project's path")
SETTING(REVIEW, "review", "review", 0, SETTING_SWITCH, SETTING_REMEMBERED | SETTING_POLICY,
    .summary = "work on a private copy of the project, until you apply it")
SETTING(SAVE, "save", "save", CHOICES("zip", "copy"), .traits = SETTING_NOT_STORED,
    .summary = "make a backup beside the project first")
SETTING(IMAGE, "image", "image", 't', SETTING_TEXT, SETTING_REMEMBERED, "IMAGE",
    .summary = "boot this image in place of the profile's")
SETTING(PULL, "pull", "pull", CHOICES("missing", "always", "never"), .fallback = "missing",
    .summary = "when to ask the registry for an image")
SETTING(MEM, "mem", "memory", 'm', NUMBER(64, 16 * 1024 * 1024),
    .traits = SETTING_REMEMBERED, .value_name = "MB", .summary = "the guest's memory")
SETTING(CPUS, "cpus", "cpus", NUMBER(1, 4096), .traits = SETTING_REMEMBERED,
    .value_name = "N", .summary = "the guest's processors; no more than the host has")
SETTING(ISOLATION, "isolation", "isolation", CHOICES("container", "auto", "vm"),
    .traits = SETTING_REMEMBERED | SETTING_POLICY, .fallback = "auto",
    .summary = "auto is a microVM where hardware virtualisation works, else a container")
SETTING(NETWORK, "network", "network", CHOICES("shared", "isolated", "offline"),
    .traits = SETTING_REMEMBERED | SETTING_POLICY, .fallback = "isolated",
    .summary = "a way out and other shared sandboxes, a way out alone, or none")
SETTING(EGRESS, "egress", "egress", CHOICES("open", "standard", "locked"),
    .traits = SETTING_REMEMBERED | SETTING_POLICY, .fallback = "open",
    .summary = "the public internet, forges and registries, or the agent's provider alone")
SETTING(ALLOW_HOST, "allow_host", "allow-host", 0, SETTING_LIST,
    SETTING_REMEMBERED | SETTING_OF_WORDS, "HOST",
    .summary = "also allow HOST[:PORT], *.DOMAIN or a CIDR range")
SETTING(DENY_HOST, "deny_host", "deny-host", 0, SETTING_LIST,
    SETTING_REMEMBERED | SETTING_OF_WORDS | SETTING_ADDITIVE, "HOST",
    .summary = "deny HOST[:PORT], *.DOMAIN or a CIDR range, whatever allows it")
SETTING(PUBLISH, "publish", "publish", 0, SETTING_LIST,
    SETTING_REMEMBERED | SETTING_OF_WORDS, "[ADDR:]HOST:GUEST",
    .summary = "reach a guest's port from the host")
SETTING(HOST_PORT, "host_port", "host-port", 0, SETTING_LIST,
    SETTING_REMEMBERED | SETTING_OF_WORDS, "PORT",
    .summary = "show a host port to the guest as host.brig.internal")
SETTING(SSH_AGENT, "ssh_agent", "ssh-agent", 0, SETTING_SWITCH, SETTING_REMEMBERED,
    .summary = "offer your SSH agent, with each signature approved on the host")
SETTING(APPROVAL_TIMEOUT, "approval_timeout", NUMBER(1, 3600), .value_name = "SECONDS",
    .fallback = "60", .summary = "how long a signature waits to be approved")
SETTING(MCP, "mcp", "mcp", 0, SETTING_LIST, SETTING_REMEMBERED | SETTING_OF_WORDS, "NAME",
    .summary = "offer the agent an MCP server that runs on the host")
SETTING(DOCKER, "docker", "docker", 0, SETTING_SWITCH, SETTING_REMEMBERED,
    .summary = "give the sandbox a container engine of its own")
SETTING(DANGER, "danger", "danger", 0, SETTING_SWITCH,
    .summary = "pass the agent its own flag for skipping permission prompts")
SETTING(SKILLS, "skills", "skills", 0, SETTING_SWITCH,
    .summary = "copy in the host's skills and plugins that the workspace lacks")
SETTING(TRUST_WORKSPACE, "trust_workspace", .type = SETTING_SWITCH, .fallback = "on",
    .summary = "answer the agent's question about trusting its directory")
SETTING(TITLE, "title", .value_name = "TEXT",
    .summary = "the window title of a graphical profile")
SETTING(READY_TIMEOUT, "ready_timeout", NUMBER(1, 3600), .value_name = "SECONDS",
    .fallback = "30", .summary = "how long a boot may take")
SETTING(FORWARD_ENV, "forward_env", .type = SETTING_LIST, .traits = SETTING_OF_WORDS,
    .value_name = "NAMES",
    .summary = "the variables to forward, in place of those that the profile forwards")
SETTING(ALLOW_REFS, "allow_refs", .type = SETTING_SWITCH,
    .summary = "forward values that look like unresolved scheme://references")
SETTING(ALLOW_DENIED, "allow_denied", .type = SETTING_SWITCH,
    .summary = "forward variables that the profile denies")
SETTING(BROKER, "broker", .type = SETTING_SWITCH, .fallback = "on",
    .traits = SETTING_REMEMBERED | SETTING_POLICY,
    .summary = "keep the values of bindings that name hosts out of the guest")
SETTING(SECRET_STORE, "secret_store", CHOICES("keyring", "file"), .fallback = "keyring",
    .summary = "where secrets are kept")
SETTING(GIT_CONFIG, "git_config", .type = SETTING_SWITCH,
    .summary = "have the guest's git use HTTPS and GH_TOKEN for git_hosts")
SETTING(GIT_HOSTS, "git_hosts", .type = SETTING_LIST, .traits = SETTING_OF_WORDS,
    .value_name = "HOSTS", .fallback = "github.com", .summary = "the hosts for git_config")
SETTING(GIT_USER, "git_user", .value_name = "NAME",
    .summary = "the user name that goes with the token")
SETTING(GIT_IDENTITY, "git_identity", .type = SETTING_SWITCH, .fallback = "on",
    .summary = "give the guest your commit identity")
SETTING(GIT_NAME, "git_name", .value_name = "TEXT",
    .summary = "the name for commits, in place of git's")
SETTING(GIT_EMAIL, "git_email", .value_name = "TEXT",
    .summary = "the address for commits, in place of git's")
SETTING(VERIFY, "verify", CHOICES("off", "warn", "require"), .fallback = "warn",
    .traits = SETTING_POLICY, .summary = "how strictly an image's signature is checked")
SETTING(VERIFY_REGISTRY, "verify_registry", .value_name = "PREFIX",
    .fallback = "ghcr.io/brig-sh/", .summary = "the images that must be signed")
SETTING(VERIFY_IDENTITY, "verify_identity", .value_name = "IDENTITY",
    .fallback = "https://github.com/brig-sh/community-images"
                "/.github/workflows/build-images.yml@refs/heads/main",
    .summary = "who must have signed them")
SETTING(VERIFY_ISSUER, "verify_issuer", .value_name = "URL",
    .fallback = "https://token.actions.githubusercontent.com",
    .summary = "who must vouch for that identity")
SETTING(VERIFY_KEY, "verify_key", .type = SETTING_PATH, .value_name = "FILE",
    .summary = "a public key to check against, in place of an identity")
SETTING(COSIGN_BIN, "cosign_bin", .value_name = "PROGRAM", .summary = "the cosign to run")
SETTING(RUNTIME, "runtime", "runtime",
    CHOICES("builtin", "podman", "docker", "nerdctl", "hull"), .traits = SETTING_REMEMBERED,
    .summary = "what runs the sandbox; builtin on Linux and hull on macOS by default")
SETTING(RUNTIME_BIN, "runtime_bin", .traits = SETTING_REMEMBERED, .value_name = "PROGRAM",
    .summary = "the external runtime's program")
SETTING(CONTAINERD_RUNTIME, "containerd_runtime", .traits = SETTING_REMEMBERED,
    .value_name = "NAME", .summary = "the engine's low-level runtime; urunc for nerdctl")
SETTING(ENV_ARGV, "env_argv", .type = SETTING_SWITCH,
    .summary = "put forwarded values, never stored ones, on an engine's command line")
SETTING(HYPERVISOR, "hypervisor", CHOICES("vz", "hvi", "qemu"),
    .traits = SETTING_REMEMBERED, .summary = "hull's hypervisor")
SETTING(GATEWAY_SOCK, "gateway_sock", .type = SETTING_PATH, .traits = SETTING_REMEMBERED,
    .value_name = "FILE", .summary = "the socket of hull's network gateway")
SETTING(ROOTFS_TYPE, "rootfs_type", CHOICES("block", "virtiofs", "9pfs"),
    .traits = SETTING_REMEMBERED, .summary = "how a VM gets its root file system")
SETTING(BOOT_ASSETS, "boot_assets", .type = SETTING_PATH, .traits = SETTING_REMEMBERED,
    .value_name = "DIR", .summary = "a VM's kernel and initrd, used as found")
SETTING(BOOT_ASSETS_REF, "boot_assets_ref", .traits = SETTING_REMEMBERED,
    .value_name = "REFERENCE", .summary = "where oras fetches boot assets for nerdctl")
SETTING(RECEIPT_KEY_FILE, "receipt_key_file", .type = SETTING_PATH, .value_name = "FILE",
    .summary = "the key that signs receipts")
/* clang-format on */
