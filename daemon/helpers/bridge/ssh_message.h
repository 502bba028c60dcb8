/* Messages of the SSH agent protocol, without the four bytes of length that precede each. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>

#define SSH_MESSAGE_MAX (256 * KIB) /* as in OpenSSH */

enum {
    SSH_AGENT_FAILURE = 5,
    SSH_AGENT_REQUEST_IDENTITIES = 11,
    SSH_AGENT_IDENTITIES_ANSWER = 12,
    SSH_AGENT_SIGN_REQUEST = 13,
};

enum ssh_request {
    SSH_REQUEST_REFUSED, /* all else: adding, removing, locking, extensions, and the malformed */
    SSH_REQUEST_LIST,
    SSH_REQUEST_SIGN,
};

enum ssh_request ssh_message_classify(const struct buffer *request);

/* A new, printable phrase that says what a signature would do and with which key. NULL unless
 * `identities`, the agent's answer to a list request, has that key. */
char *ssh_message_describe(const struct buffer *request, const struct buffer *identities);
