#include "daemon/config/recipe.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/yaml.h"
#include "specs/specs.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool load(struct recipe *recipe, const char *text, struct error *error)
{
    AUTO_JSON struct json *build = yaml_parse(text, strlen(text), error);
    return build && recipe_load(recipe, build, error);
}

static char *key_of(const char *text)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    ASSERT_OK(load(&recipe, text, &error), error);
    return recipe_key(&recipe);
}

TEST(every_built_in_recipe_loads)
{
    size_t count = 0;
    for (const struct spec *spec = spec_table; spec->path; spec++) {
        if (!text_after(spec->path, "recipes/") || !text_ends_with(spec->path, ".yaml"))
            continue;
        const char *file = path_base(spec->path);
        AUTO_FREE char *name = text_slice(file, strlen(file) - strlen(".yaml"));
        AUTO_FREE char *key = key_of(name);
        ck_assert_ptr_nonnull(text_after(key, "recipe:"));
        count++;
    }
    ck_assert_uint_ge(count, 5);
}

TEST(a_profiles_recipe_starts_from_the_base)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    ASSERT_OK(load(&recipe, "packages: [g++, jq=1.7]\nenv: {A: 1, B: two}", &error), error);
    ck_assert_str_eq(recipe.from, "debian");
    ck_assert_str_eq(recipe.packages.items[1], "jq=1.7");
    ck_assert_str_eq(recipe.env.items[0], "A=1");
    ck_assert_ptr_null(recipe.run);
}

TEST(a_mistake_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {"debain", "the recipes are"},
        {"[a]", "a recipe's name, or a recipe"},
        {"run: x\npackage: [a]", "line 2: build has no field \"package\"; did you mean"},
        {"run: [a]", "\"run\" wants a single value"},
        {"from: nothing", "no recipe \"nothing\""},
        {"from: debian\nimage: debian", "not both"},
        {"image: Not An Image", "line 1: image"},
        {"packages:\n- ok\n- --allow-unauthenticated", "line 3"},
        {"packages: [a b]", "one package"},
        {"env: {A=B: c}", "variable's name"},
        {"env: {A: [c]}", "must be text"},
        {"mirrors: echo http://192.0.2.1", "has no field"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_RECIPE struct recipe recipe = {0};
        ASSERT_FAILS(load(&recipe, cases[i][0], &error), error, ERROR_INVALID, cases[i][1]);
    }
}

TEST(the_key_follows_the_meaning_and_not_the_layout)
{
    AUTO_FREE char *plain = key_of("run: a");
    AUTO_FREE char *commented = key_of("# why\r\n\r\n{\"run\": 'a'}\r\n");
    AUTO_FREE char *changed = key_of("run: b");
    ck_assert_str_eq(plain, commented);
    ck_assert_str_ne(plain, changed);
}
