/* How brig-attach is run:
 *
 *     brig-attach SOCKET terminal|pipes user|root DIRECTORY COMMAND [ARGUMENT…]
 *
 * Its variables that start with ATTACH_VARIABLE_PREFIX are the command's, less that prefix. The
 * others are the caller's, for the browser, and one names the state directory. */
#pragma once

#define ATTACH_VARIABLE_PREFIX "BRIG_GUEST_"
#define ATTACH_STATE_DIR_VARIABLE "BRIG_STATE_DIR"

#define ATTACH_TERMINAL "terminal"
#define ATTACH_PIPES "pipes"
#define ATTACH_AS_USER "user"
#define ATTACH_AS_ROOT "root"

enum attach_argument {
    ATTACH_SOCKET = 1,
    ATTACH_MODE,
    ATTACH_IDENTITY,
    ATTACH_DIRECTORY,
    ATTACH_COMMAND,
};
