#include "daemon/config/recipe.h"

#include "common/digest.h"
#include "common/suggest.h"
#include "common/text.h"
#include "daemon/config/image_reference.h"
#include "daemon/lib/yaml.h"
#include "specs/specs.h"

#include <ctype.h>
#include <string.h>

#define RECIPE_DIR "recipes/"
#define RECIPE_SUFFIX ".yaml"
#define DEFAULT_BASE "debian"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* The script travels as one argument, of which Linux allows 128 KiB. */
#define SCRIPT_SIZE_MAX (64 * KIB)

static const struct recipe_field {
    const char *name;
    const char *wanted;
    enum json_type type;
    bool built_in_only;
} fields[] = {
    {"from", "a recipe's name", JSON_STRING},
    {"image", "an image's reference", JSON_STRING},
    {"packages", "a list of Debian packages", JSON_ARRAY},
    {"run", "a shell script", JSON_STRING},
    {"env", "a mapping of variables", JSON_OBJECT},
    {"suite", "a Debian suite", JSON_STRING, .built_in_only = true},
    {"mirrors", "a shell script", JSON_STRING, .built_in_only = true},
};

void recipe_clear(struct recipe *recipe)
{
    json_free(recipe->source);
    strlist_clear(&recipe->packages);
    strlist_clear(&recipe->env);
    *recipe = (struct recipe){0};
}

static struct json *read_built_in(const struct json *name, struct error *error)
{
    AUTO_STRLIST struct strlist known = {0};
    for (const struct spec *spec = spec_table; spec->path; spec++) {
        const char *file = text_after(spec->path, RECIPE_DIR);
        if (!file || !text_ends_with(file, RECIPE_SUFFIX))
            continue;
        strlist_take(&known, text_slice(file, strlen(file) - strlen(RECIPE_SUFFIX)));
        if (text_equal(known.items[known.count - 1], name->text))
            return yaml_parse(spec->text, spec->length, error);
    }
    AUTO_FREE char *names = strlist_join(&known, ", ");
    yaml_fail(name, error, "there is no recipe \"%s\"; the recipes are %s", name->text, names);
    return NULL;
}

static bool check_field(const struct json *member, bool built_in, struct error *error)
{
    struct suggestion guess = {.typed = member->key};
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
        if (fields[i].built_in_only && !built_in)
            continue;
        if (text_equal(fields[i].name, member->key))
            return member->type == fields[i].type ||
                   yaml_fail(member, error, "build.%s must be %s", member->key, fields[i].wanted);
        suggestion_offer(&guess, fields[i].name);
    }
    yaml_fail(member, error, "unknown field \"%s\" in build", member->key);
    return suggestion_explain(&guess, error);
}

static bool read_packages(struct recipe *recipe, const struct json *packages, struct error *error)
{
    for (size_t i = 0; i < json_count(packages); i++) {
        const char *name = json_string(packages->items[i]);
        if (!name || !isalnum((unsigned char)*name) || name[strspn(name, ALPHANUMERIC "+-.:=~/")])
            return yaml_fail(packages->items[i], error, "each of build.packages is one package");
        strlist_add(&recipe->packages, name);
    }
    return true;
}

static bool read_env(struct recipe *recipe, const struct json *env, struct error *error)
{
    for (size_t i = 0; i < json_count(env); i++) {
        const struct json *variable = env->items[i];
        const char *name = variable->key;
        if (!*name || isdigit((unsigned char)*name) || name[strspn(name, ALPHANUMERIC "_")])
            return yaml_fail(variable, error, "\"%s\" cannot be a variable's name", name);
        if (!variable->text || variable->type == JSON_NULL)
            return yaml_fail(variable, error, "build.env.%s must be text", name);
        strlist_printf(&recipe->env, "%s=%s", name, variable->text);
    }
    return true;
}

static bool read_base(struct recipe *recipe, struct error *error)
{
    const struct json *from = json_get(recipe->source, "from");
    const struct json *image = json_get(recipe->source, "image");
    if (from && image)
        return yaml_fail(image, error, "build has either \"from\" or \"image\", not both");
    if (image) {
        AUTO_REFERENCE struct reference reference = {0};
        recipe->image = image->text;
        return reference_parse(&reference, image->text, "/", "/", error) ||
               yaml_fail(image, error, "%s", error->message);
    }
    recipe->from = from ? from->text : DEFAULT_BASE;
    AUTO_JSON struct json *base = from ? read_built_in(from, error) : NULL;
    return !from || base;
}

bool recipe_load(struct recipe *recipe, const struct json *build, struct error *error)
{
    bool built_in = json_is(build, JSON_STRING);
    if (!built_in && !json_is(build, JSON_OBJECT))
        return yaml_fail(build, error, "build must be a recipe's name, or a recipe");
    struct json *source = built_in ? read_built_in(build, error) : json_copy(build);
    *recipe = (struct recipe){
        .source = source,
        .run = json_get_string(source, "run"),
        .suite = json_get_string(source, "suite"),
        .mirrors = json_get_string(source, "mirrors"),
    };
    if (!source)
        return false;

    for (size_t i = 0; i < source->count; i++) {
        if (!check_field(source->items[i], built_in, error))
            return false;
    }
    if (recipe->run && strlen(recipe->run) > SCRIPT_SIZE_MAX)
        return yaml_fail(json_get(source, "run"), error, "build.run is longer than 64 KiB");
    return read_base(recipe, error) && read_env(recipe, json_get(source, "env"), error) &&
           read_packages(recipe, json_get(source, "packages"), error);
}

bool recipe_check(const struct json *build, struct error *error)
{
    AUTO_RECIPE struct recipe recipe = {0};
    return recipe_load(&recipe, build, error);
}

static void add_chain(const struct recipe *recipe, struct buffer *text)
{
    json_write(recipe->source, text);
    if (!recipe->from)
        return;
    AUTO_ERROR struct error checked_before = {0};
    AUTO_RECIPE struct recipe base = {0};
    AUTO_JSON struct json *name = json_new_string(recipe->from);
    if (recipe_load(&base, name, &checked_before))
        add_chain(&base, text);
}

char *recipe_key(const struct recipe *recipe)
{
    AUTO_BUFFER struct buffer text = {0};
    add_chain(recipe, &text);
    struct digest digest = digest_of(text.data, text.length);
    return text_printf("recipe:%s", digest.hex);
}
