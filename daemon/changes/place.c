#include "daemon/changes/place.h"

#include "common/text.h"

char *place_scratch_dir(const struct sandbox_place *place)
{
    return text_printf("%s/scratch/%s", place->state_dir, place->name);
}
