#include "proto/setting.h"

#include <stddef.h>

#define CHOICES(...) .type = SETTING_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NUMBER(low, high) .type = SETTING_NUMBER, .min = (low), .max = (high)

const struct setting setting_table[SETTING_COUNT] = {
#define SETTING(id, ...) [SETTING_##id] = {__VA_ARGS__},
#include "proto/setting_rows.h"
#undef SETTING
};
