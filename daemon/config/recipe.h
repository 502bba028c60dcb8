/* Recipes: the files of specs/recipes, and a profile's own `build` object. */
#pragma once

#include "common/json.h"

/* Its `const` pointers borrow from `source`. */
struct recipe {
    struct json *source;
    const char *from;  /* the built-in recipe that it adds a layer to, or */
    const char *image; /* the reference of the image that it adds one to */
    struct strlist packages;
    struct strlist env;
    const char *run; /* may be NULL */

    /* Only in a built-in recipe: */
    const char *suite;   /* the Debian suite to install from nothing, in preference to `image` */
    const char *mirrors; /* a script that prints the URLs that it was built from */
};

#define AUTO_RECIPE CLEANUP(recipe_clear)

/* `build` is a built-in recipe's name, or a recipe. An error names the line. */
bool recipe_load(struct recipe *recipe, const struct json *build, struct error *error);
bool recipe_check(const struct json *build, struct error *error);
void recipe_clear(struct recipe *recipe);

/* A new string that differs whenever the recipe does, or one that it is built on. */
char *recipe_key(const struct recipe *recipe);
