#include "daemon/config/profile_export.h"

#include "common/text.h"
#include "daemon/config/profile_fields.h"

#include <string.h>

#define HEADER_TITLE "# A brig profile. `brig profile schema` prints a JSON Schema for editors.\n"

static const char *const original_only[] = {"aliases", "reserved"};

static bool covers_line(const struct json *member, unsigned line)
{
    if (!member || line < member->line)
        return false;
    return line <= (member->count ? member->items[member->count - 1] : member)->line;
}

static void add_renamed_line(const struct profile *profile, const char *name, const char *line,
                             unsigned number, struct buffer *out)
{
    for (size_t i = 0; i < ARRAY_COUNT(original_only); i++) {
        if (covers_line(json_get(profile->document, original_only[i]), number))
            return;
    }
    const char *colon = strchr(line, ':');
    const char *old = colon ? strstr(colon, profile->name) : NULL;
    if (old && covers_line(json_get(profile->document, "name"), number))
        buffer_printf(out, "%.*s%s%s", (int)(old - line), line, name, old + strlen(profile->name));
    else
        buffer_add_text(out, line);
}

/* Works line by line, which keeps the comments but cannot follow every layout. */
static void add_yaml(const struct profile *profile, const char *name, struct buffer *out)
{
    const char *text = buffer_text(&profile->text);
    if (text_after(text, UTF8_MARK))
        text += strlen(UTF8_MARK);
    if (!text_after(text, HEADER_TITLE)) {
        buffer_add_text(out, HEADER_TITLE "#\n");
        form_explain(&profile_form, out);
        buffer_add_char(out, '\n');
    }
    if (text_equal(name, profile->name)) {
        buffer_add_text(out, text);
        return;
    }
    for (unsigned number = 1; *text; number++) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        AUTO_FREE char *line = text_slice(text, length);
        add_renamed_line(profile, name, line, number, out);
        text += length;
    }
}

static bool reads_as(const struct buffer *text, const struct json *document)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_PROFILE const struct profile *profile =
        profile_parse(text->data, text->length, NULL, &ignored);
    return profile && json_equal(profile->document, document);
}

void export_profile(const struct profile *profile, const char *name, enum export_format format,
                    struct buffer *out)
{
    AUTO_JSON struct json *document = json_copy(profile->document);
    if (!text_equal(name, profile->name)) {
        json_set_string(document, "name", name);
        for (size_t i = 0; i < ARRAY_COUNT(original_only); i++)
            json_free(json_take(document, original_only[i]));
    }

    AUTO_BUFFER struct buffer yaml = {0};
    if (format == EXPORT_YAML)
        add_yaml(profile, name, &yaml);
    /* JSON is YAML too, so it serves where the lines could not be edited faithfully. */
    if (format == EXPORT_YAML && reads_as(&yaml, document))
        buffer_add(out, yaml.data, yaml.length);
    else
        json_write_pretty(document, out);
}

struct json *export_schema(void)
{
    struct json *schema = form_schema(&profile_form);
    json_set_string(schema, "$schema", "http://json-schema.org/draft-07/schema#");
    json_set_string(schema, "title", "brig profile");
    return schema;
}
