/* Other programs' credential files, which are mostly JSON. No error quotes their contents. */
#pragma once

#include "daemon/config/profile.h"
#include "daemon/lib/secret.h"

#define DOCUMENT_SIZE_MAX (1 * MIB)

/* Decodes, in place, a keyring item that go-keyring has wrapped in base64. */
bool document_unwrap(struct buffer *item, struct error *error);

/* Sets the value and expiry of `secret` from what a source held, as the profile declares. A value
 * `for_file` keeps its white space. ERROR_NOT_FOUND when the source holds no value. */
bool document_extract(const struct profile_secret *declared, bool for_file,
                      const struct buffer *source, struct secret *secret, struct error *error);

/* The time that a JSON value's `field` names, at any depth; 0 when it names none. */
int64_t document_expiry_ms(const struct buffer *value, const char *field);

/* Appends the long strings of a JSON value, or any other value whole. */
void document_list_tokens(const struct buffer *value, struct strlist *tokens);
