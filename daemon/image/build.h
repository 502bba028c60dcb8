/* Makes images from recipes. */
#pragma once

#include "daemon/config/recipe.h"
#include "daemon/image/scratch.h"

/* Whether this host can install Debian from nothing. */
bool bootstrap_is_possible(const struct image_job *job);

/* Each stores a new image as `id`. The first has the recipe's suite and packages. The second adds a
 * layer to `base`, made in a sandbox: the recipe's script, after its packages unless `base` has
 * them. */
bool bootstrap_image(const struct image_job *job, const struct recipe *recipe, const char *id,
                     struct error *error);

struct build {
    const struct recipe *recipe;
    const char *name;
    const struct image *base;
    bool base_has_packages;
};

bool build_image(const struct image_job *job, const struct build *build, const char *id,
                 struct error *error);

/* Ends the sandbox of a build that was going on in this directory, if there is one. */
void build_abandon(const struct image_job *job, const struct scratch *scratch);
