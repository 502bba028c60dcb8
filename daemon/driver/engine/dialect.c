#include "daemon/driver/engine/dialect.h"

#include "common/text.h"
#include "daemon/driver/engine/container.h"

#include <stdlib.h>

#define USER_DIRECTORIES "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"

static const struct dialect podman = {
    .cli =
        {
            .name = "podman",
            .package = "podman",
            .variables = WORDS(USER_DIRECTORIES, "CONTAINER_HOST", "CONTAINER_CONNECTION",
                               "CONTAINER_SSHKEY", "CONTAINERS_CONF", "CONTAINERS_CONF_OVERRIDE",
                               "CONTAINERS_STORAGE_CONF", "CONTAINERS_REGISTRIES_CONF",
                               "STORAGE_DRIVER", "STORAGE_OPTS"),
            .own_variables = WORDS("PODMAN_IGNORE_CGROUPSV1_WARNING=1"),
            .workdir_flag = "--workdir",
            .input_flag = "--interactive",
            .detach_flag = "--detach-keys=",
            .stores_exec_env = true,
            .find_process = container_find_process,
        },
    /* Left to itself it copies in the host's proxies with their passwords, and the user's account.
     * Under SELinux the other choice would be to relabel the user's files. */
    .run_flags = WORDS("--http-proxy=false", "--passwd=false", "--security-opt", "label=disable"),
    .network_flags = WORDS("--opt", "isolate=true"),
    .image_query = WORDS("image", "inspect", "--format", "{{.ID}}"),
    .tmpfs_options = "rw,exec,nosuid,nodev,notmpcopyup",
    .maps_user = true,
    .lists_execs = true,
    .reads_csv = true,
};

static const struct dialect docker = {
    .cli =
        {
            .name = "docker",
            .package = "docker.io",
            .variables =
                WORDS(USER_DIRECTORIES, "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG",
                      "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY", "DOCKER_API_VERSION"),
            .own_variables = WORDS("DOCKER_CLI_HINTS=false"),
            .workdir_flag = "--workdir",
            .input_flag = "--interactive",
            /* It cannot do without a sequence, so this is one that nobody types. */
            .detach_flag = "--detach-keys=ctrl-^,ctrl-@,ctrl-^,ctrl-@",
            .find_process = container_find_process,
        },
    /* It copies in the proxies of its config.json, passwords and all, but for those named here. */
    .run_flags = WORDS("--env=HTTP_PROXY", "--env=http_proxy", "--env=HTTPS_PROXY",
                       "--env=https_proxy", "--env=FTP_PROXY", "--env=ftp_proxy", "--env=ALL_PROXY",
                       "--env=all_proxy", "--security-opt", "label=disable"),
    .image_query = WORDS("image", "inspect", "--format", "{{.ID}}"),
    .tmpfs_options = "rw,exec,nosuid,nodev",
    .uses_containerd = true,
    .lists_execs = true,
    .reads_csv = true,
};

static const struct dialect nerdctl = {
    .cli =
        {
            .name = "nerdctl",
            .package = "nerdctl",
            .variables = WORDS(USER_DIRECTORIES, "CONTAINERD_ADDRESS", "CONTAINERD_NAMESPACE",
                               "CONTAINERD_SNAPSHOTTER", "NERDCTL_TOML", "CNI_PATH", "NETCONFPATH",
                               "ROOTLESSKIT_STATE_DIR", "DOCKER_CONFIG"),
            .workdir_flag = "--workdir",
            .input_flag = "--interactive",
            .find_process = container_find_process,
        },
    /* Its `image inspect` does not find an image that was pulled by digest. */
    .image_query = WORDS("images", "--quiet", "--no-trunc"),
    .tmpfs_options = "rw,exec,nosuid,nodev",
    .default_runtime = "io.containerd.urunc.v2",
    .uses_containerd = true,
    .annotates = true,
    .hides_status = true,
};

const struct dialect *dialect_find(const char *name)
{
    static const struct dialect *const dialects[] = {&podman, &docker, &nerdctl};
    for (size_t i = 0; i < ARRAY_COUNT(dialects); i++) {
        if (text_equal(dialects[i]->cli.name, name))
            return dialects[i];
    }
    abort();
}
