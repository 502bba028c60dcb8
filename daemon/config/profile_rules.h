/* What a profile's values must be like, beyond their types. fields.c says where each rule applies.
 */
#pragma once

#include "common/json.h"

enum {
    PROFILE_NAME_MAX = 40
};

bool rule_profile_name(const char *text, struct error *error);
bool rule_guest_home(const char *text, struct error *error);
bool rule_relative_path(const char *text, struct error *error);
bool rule_host_path(const char *text, struct error *error);
bool rule_variable(const char *text, struct error *error);
bool rule_variable_pattern(const char *text, struct error *error); /* may end in `*` */

/* Each is the `finish` of a form. */
bool rule_origin(void *record, const struct json *node, const void *root, struct error *error);
bool rule_secret(void *record, const struct json *node, const void *root, struct error *error);
bool rule_binding(void *record, const struct json *node, const void *root, struct error *error);
bool rule_forward(void *record, const struct json *node, const void *root, struct error *error);
bool rule_volume(void *record, const struct json *node, const void *root, struct error *error);
bool rule_file(void *record, const struct json *node, const void *root, struct error *error);
bool rule_host_file(void *record, const struct json *node, const void *root, struct error *error);
bool rule_onboarding(void *record, const struct json *node, const void *root, struct error *error);
bool rule_profile(void *record, const struct json *node, const void *root, struct error *error);
