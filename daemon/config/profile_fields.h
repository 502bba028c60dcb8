/* Every field of a profile file. */
#pragma once

#include "daemon/lib/form.h"

extern const struct form profile_form;
