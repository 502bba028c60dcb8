/* skopeo, which knows the transports, the user's registry logins and registries.conf. */
#pragma once

#include "daemon/config/image_reference.h"
#include "daemon/image/scratch.h"

#include <sys/types.h>

/* Asks the registry what a reference names now. Returns the digest, an index's if there is one. */
char *skopeo_resolve(const struct image_job *job, const struct reference *reference,
                     struct error *error);

/* The path and first arguments of a skopeo command. `temp_dir` may be NULL. */
bool skopeo_command(struct strlist *argv, const struct image_job *job,
                    const struct reference *reference, const char *temp_dir, const char *command,
                    struct error *error);

/* Its environment, in which it finds the user's registry logins. */
void skopeo_env(struct strlist *env, const struct image_job *job);

/* An image that skopeo's proxy has open. The proxy hands each blob over as a pipe, so a layer is
 * unpacked while it arrives, and one that the store has is never fetched. Linux only. */
struct proxy {
    const struct call *call; /* no reply is awaited once this is abandoned */
    pid_t pid;
    int socket;
    int64_t image;
};

struct proxy_pipe {
    int fd;
    int64_t id;
};

/* From a registry it opens `digest`, and from an index this machine's image. A zeroed proxy is
 * closed. */
bool proxy_open(struct proxy *proxy, const struct image_job *job, const struct reference *reference,
                const char *digest, const struct scratch *scratch, struct error *error);
void proxy_close(struct proxy *proxy);

/* Both are in OCI's form. The manifest gains its own digest as "digest". */
struct json *proxy_manifest(struct proxy *proxy, struct error *error);
struct json *proxy_config(struct proxy *proxy, struct error *error);

/* Starts a blob on its way. Several may be under way at once. */
bool proxy_blob(struct proxy *proxy, const char *digest, int64_t size, struct proxy_pipe *pipe,
                struct error *error);

/* A pipe ends only when asked to. The proxy then does nothing else until it has sent the last byte,
 * when `socket` becomes readable and proxy_finished says whether the blob had its digest. */
bool proxy_finish(struct proxy *proxy, const struct proxy_pipe *pipe, struct error *error);
bool proxy_finished(struct proxy *proxy, struct error *error);
