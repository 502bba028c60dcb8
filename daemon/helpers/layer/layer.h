/* brig-layer does the work on layers that needs libarchive, or the ids that brig-unshare maps. It
 * is a program of its own so that no archive is parsed in brigd.
 *
 * It starts as the user, who can reach the store. Before it unpacks or installs anything it becomes
 * root of the namespace. */
#pragma once

#include "common/json.h"

#define WHITEOUT_PREFIX ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"
#define OPAQUE_XATTR "user.overlay.opaque"

/* The commands. Each gets the words after its name; main.c says what they are. */
bool layer_unpack(char **words, struct error *error);
bool layer_borrow(char **words, struct error *error);
bool layer_install(char **words, struct error *error);
bool layer_adopt(char **words, struct error *error);
bool layer_owners(char **words, struct error *error);
bool layer_flush(char **words, struct error *error);
bool layer_pack(char **words, struct error *error);

/* Begins and completes the layer in the current directory. */
bool layer_mark_unflushed(struct error *error);
bool layer_write_facts(int dir_fd, const struct json *facts, struct error *error);

/* Measures the current directory's tree, and does both of the above. */
bool layer_seal(struct error *error);

/* Whether an extended attribute may travel with an image. The overlay's own may not: they would let
 * a layer redirect look-ups. */
bool layer_keeps_xattr(const char *name);
