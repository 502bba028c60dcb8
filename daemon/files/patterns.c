#include "daemon/files/patterns.h"

#include "daemon/lib/yaml.h"
#include "specs/specs.h"

struct json *patterns_load(struct error *error)
{
    const struct spec *spec = spec_find("patterns.yaml");
    return yaml_parse(spec->text, spec->length, error);
}
