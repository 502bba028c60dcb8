#include "daemon/secret/store.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/call/call.h"
#include "daemon/config/settings.h"

struct store store_for(const struct call *call, const struct settings *settings)
{
    bool in_files = text_equal(settings_text(settings, SETTING_SECRET_STORE), "file");
    return (struct store){
        .backend = in_files ? &file_backend : &keyring_backend,
        .env = &call->request->env,
        .state_dir = call->locations->state_dir,
    };
}

char *store_identity(const struct store *store)
{
    if (store->backend == &file_backend)
        return text_copy("file");

    const char *address = env_get(store->env, "DBUS_SESSION_BUS_ADDRESS");
    const char *runtime_dir = env_get(store->env, "XDG_RUNTIME_DIR");
    if (!address && runtime_dir)
        return text_printf("unix:path=%s/bus", runtime_dir);
    return text_copy(address ? address : "keyring");
}

bool store_get(const struct store *store, const char *name, struct secret *secret,
               struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_add(&names, name);
    CLEANUP(secret_list_clear) struct secret_list found = {0};
    if (!store->backend->read(store, &names, &found, error))
        return false;
    if (!found.count)
        return error_set(error, ERROR_NOT_FOUND, "there is no secret \"%s\"", name);
    *secret = found.items[0];
    found.items[0] = (struct secret){0};
    return true;
}
