#include "daemon/config/recipe.h"

#include "common/digest.h"
#include "common/text.h"
#include "daemon/config/image_reference.h"
#include "daemon/lib/form.h"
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

static bool check_package(const char *name, struct error *error)
{
    return (isalnum((unsigned char)*name) && !name[strspn(name, ALPHANUMERIC "+-.:=~/")]) ||
           error_set(error, ERROR_INVALID, "each entry is one package");
}

static bool check_script(const char *script, struct error *error)
{
    return strlen(script) <= SCRIPT_SIZE_MAX ||
           error_set(error, ERROR_INVALID, "it is longer than 64 KiB");
}

static bool check_image(const char *text, struct error *error)
{
    AUTO_REFERENCE struct reference reference = {0};
    return reference_parse(&reference, text, "/", "/", error);
}

static bool read_env(struct recipe *recipe, const struct json *env, struct error *error)
{
    if (env && !json_is(env, JSON_OBJECT))
        return yaml_fail(env, error, "build.env must be a mapping of variables");
    for (size_t i = 0; env && i < env->count; i++) {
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

static bool finish(void *record, const struct json *node, const void *root, struct error *error)
{
    struct recipe *recipe = record;

    (void)root;
    if (recipe->from && recipe->image)
        return yaml_fail(json_get(node, "image"), error,
                         "build has either \"from\" or \"image\", not both");
    AUTO_JSON struct json *base =
        recipe->from ? read_built_in(json_get(node, "from"), error) : NULL;
    if (recipe->from && !base)
        return false;
    if (!recipe->from && !recipe->image)
        recipe->from = DEFAULT_BASE;
    return read_env(recipe, json_get(node, "env"), error);
}

#define AT(member) offsetof(struct recipe, member)

enum {
    BUILT_IN_ONLY = 2 /* the first rows, which a profile's recipe may not have */
};

static const struct form_field fields[] = {
    {"suite", FORM_TEXT, AT(suite)},
    {"mirrors", FORM_TEXT, AT(mirrors)},
    {"from", FORM_TEXT, AT(from)},
    {"image", FORM_TEXT, AT(image), .check = check_image},
    {"packages", FORM_TEXTS, AT(packages), .check = check_package, .max = INT64_MAX},
    {"run", FORM_TEXT, AT(run), .may_be_empty = true, .check = check_script},
    {"env", FORM_ANY},
    {0},
};

bool recipe_load(struct recipe *recipe, const struct json *build, struct error *error)
{
    bool built_in = json_is(build, JSON_STRING);
    if (!built_in && !json_is(build, JSON_OBJECT))
        return yaml_fail(build, error, "build must be a recipe's name, or a recipe");
    const struct form form = {"build", built_in ? fields : fields + BUILT_IN_ONLY, sizeof *recipe,
                              .is_strict = true, .finish = finish};
    *recipe = (struct recipe){built_in ? read_built_in(build, error) : json_copy(build)};
    return recipe->source && form_read(&form, recipe->source, recipe, error);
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
