/* A layer's directory, as brigd and brig-layer both know it. */
#pragma once

/* The overlay's lower directory. */
#define LAYER_ROOT "root"

/* {"bytes":…}, and for an unpacked layer also "diffId", "hidesLower" and "borrows". */
#define LAYER_FACTS "layer.json"

/* Until `borrow` has run: a file for each that the layer has hard links to but lacks. It holds that
 * one's path, and the links are to it. */
#define LAYER_STAND_INS "stand-ins"

/* Holds the boot's id until the layer has reached the disk. Waiting for that would slow every pull;
 * instead, a layer that an earlier boot left so is not trusted. */
#define LAYER_UNFLUSHED "unflushed"
#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"

/* While it unpacks, brig-layer prints this and a number for each run of bytes that it has read. */
#define LAYER_READ_PREFIX "read "
