/* A recipe's layer is what its script writes in a sandbox that has nothing of the host's. */
#include "daemon/image/build.h"

#include "common/env.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/image/installer.h"
#include "daemon/image/layers.h"
#include "daemon/lib/url.h"
#include "specs/specs.h"

#include <stdlib.h>
#include <unistd.h>

#define SANDBOX_DIR "sandbox"

enum {

    MIRRORS_TIMEOUT_MS = 2 * 60 * 1000,
    ADOPT_TIMEOUT_MS = 10 * 60 * 1000,
};

struct builder {
    char *name;
    char *dir;
    const struct image_builder *driver;
    struct build_sandbox sandbox;
    struct strlist env; /* of its commands */
};

static void builder_init(struct builder *builder, const struct image_job *job,
                         const struct scratch *scratch)
{
    builder->name = text_printf("brig-build-%s", path_base(scratch->dir));
    builder->dir = path_join(scratch->dir, SANDBOX_DIR);
    builder->driver = job->store->builder;
    builder->sandbox =
        (struct build_sandbox){builder->name, builder->dir, job->call, job->store->builder_context};
}

static void builder_end(struct builder *builder)
{
    if (access(builder->dir, F_OK) == 0)
        builder->driver->discard(&builder->sandbox);
    strlist_clear(&builder->env);

    free(builder->name);
    free(builder->dir);
}

void build_abandon(const struct image_job *job, const struct scratch *scratch)
{
    CLEANUP(builder_end) struct builder builder = {0};
    builder_init(&builder, job, scratch);
}

/* Runs a script by way of recipes/build.sh, which first installs `packages` if they are given. */
static bool builder_run(const struct builder *builder, const char *script,
                        const struct strlist *packages, const struct child_spec *how,
                        struct child_result *result, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", spec_find("recipes/build.sh")->text, "build", script);
    if (packages)
        strlist_extend(&argv, packages);
    struct command command = {.argv = &argv,
                              .env = &builder->env,
                              .stored = &(struct strlist){0},
                              .cwd = "/",
                              .as_root = true};
    return builder->driver->run(&builder->sandbox, &command, how, result, error) &&
           installer_check(result, error);
}

static bool run_recipe(struct builder *builder, const struct image_job *job,
                       const struct build *build, struct error *error)
{
    const struct recipe *recipe = build->recipe;
    AUTO_HOST_SETUP struct host_setup setup = {0};
    host_setup_load(&setup, job->call->locations->state_dir, job->env);
    installer_env(&builder->env, job, &setup, build->base_has_packages ? NULL : recipe->suite);
    env_merge(&builder->env, &recipe->env);

    struct child_spec how = {0};
    CLEANUP(child_result_clear) struct child_result result = {0};
    installer_watch(&how, job);
    return builder_run(builder, recipe->run ? recipe->run : "",
                       build->base_has_packages ? NULL : &recipe->packages, &how, &result, error);
}

/* A sandbox may reach these even on a private network, so only brig's own base recipe is asked. */
static bool ask_mirrors(const struct builder *builder, const char *script, struct strlist *mirrors,
                        struct error *error)
{
    struct child_spec how = {.timeout_ms = MIRRORS_TIMEOUT_MS};
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!builder_run(builder, script, NULL, &how, &result, error))
        return false;

    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buffer_text(&result.out), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *url = url_public(lines.items[i]);
        if (url)
            strlist_add_unique(mirrors, url);
    }
    return true;
}

static bool keep_layer(const struct builder *builder, const struct image_job *job,
                       const struct scratch *scratch, const char *id, struct error *error)
{
    AUTO_FREE char *dir = scratch_make_dir(scratch, "layer", error);
    AUTO_FREE char *written = dir ? builder->driver->finish(&builder->sandbox, error) : NULL;
    AUTO_STRLIST struct strlist argv = {0};

    if (!written || !layers_command(&argv, "adopt", error))
        return false;
    STRLIST_ADD(&argv, dir, written);
    struct child_spec spec = {.argv = &argv, .timeout_ms = ADOPT_TIMEOUT_MS};
    return child_check(&spec, NULL, error) && layers_add(job->store, scratch, dir, id, error);
}

static bool save_image(const struct image_job *job, const struct build *build,
                       const struct strlist *mirrors, const char *id, struct error *error)
{
    AUTO_JSON struct json *record = store_read(job->store, STORE_IMAGES, build->base->id, error);
    if (!record)
        return false;
    AUTO_STRLIST struct strlist env = {0};
    strlist_extend(&env, &build->base->env);
    env_merge(&env, &build->recipe->env);

    AUTO_FREE char *reference = text_printf("recipe:%s", build->name);
    json_free(json_take(record, "digest"));
    json_set_string(record, "reference", reference);
    json_set_string(record, "parent", build->base->id);
    json_set_bool(record, "built", true);
    json_set(record, "env", json_new_strings(&env));
    json_set(record, "mirrors", json_new_strings(mirrors));
    json_push(json_get(record, "layers"), json_new_string(id));
    return image_save(job->store, id, record, error);
}

bool build_image(const struct image_job *job, const struct build *build, const char *id,
                 struct error *error)
{
    if (build->base->layers.count >= IMAGE_LAYERS_MAX)
        return error_set(error, ERROR_LIMIT, "%s has no room for another layer",
                         build->base->reference);
    progress_say(job->progress, PROGRESS_STEP, "building the %s image", build->name);
    AUTO_SCRATCH struct scratch scratch = {0};
    AUTO_FREE char *dir =
        scratch_open(&scratch, job, error) ? scratch_make_dir(&scratch, SANDBOX_DIR, error) : NULL;
    if (!dir)
        return false;

    CLEANUP(builder_end) struct builder builder = {0};
    AUTO_STRLIST struct strlist mirrors = {0};
    const char *mirrors_script = build->recipe->mirrors;
    builder_init(&builder, job, &scratch);
    strlist_extend(&mirrors, &build->base->mirrors);
    if (!builder.driver->start(&builder.sandbox, build->base, error) ||
        !run_recipe(&builder, job, build, error) ||
        (mirrors_script && !ask_mirrors(&builder, mirrors_script, &mirrors, error)))
        return error_wrap(error, "cannot build the %s image", build->name);
    return keep_layer(&builder, job, &scratch, id, error) &&
           save_image(job, build, &mirrors, id, error);
}
