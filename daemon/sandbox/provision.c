#include "daemon/sandbox/provision.h"

#include "daemon/bridge/bridge.h"
#include "daemon/changes/view_host.h"
#include "daemon/home/git_env.h"
#include "daemon/home/seed.h"
#include "daemon/sandbox/areas.h"

bool provision_backup(const struct sandbox *sandbox, struct error *error)
{
    const char *project = sandbox->plan.view.project;
    const char *kind = settings_text(&sandbox->settings, SETTING_SAVE);

    return !project || !kind || view_save(project, kind, sandbox->call->progress, error);
}

bool provision_command(const struct sandbox *sandbox, struct credentials *credentials,
                       struct command_env *env, struct error *error)
{
    const struct services *services = sandbox->services;
    const struct settings *settings = &sandbox->settings;
    const struct home home = areas_home(sandbox);

    if ((settings_on(settings, SETTING_TRUST_WORKSPACE) &&
         !seed_trust(services->seeder, &home, sandbox->start_dir, error)) ||
        (settings_on(settings, SETTING_SKILLS) && !seed_skills(services->seeder, &home, error)) ||
        !credentials_deliver(credentials, env, error))
        return false;

    const struct bridge_request bridge = areas_bridge(sandbox);
    git_env_add(services->git_cache, &home, settings, &env->variables);
    return bridge_deliver(&bridge, env, error);
}
