#include "daemon/sandbox/envelope.h"

#include "common/text.h"
#include "daemon/plan/describe.h"
#include "daemon/sandbox/areas.h"

#include <inttypes.h>
#include <stdlib.h>

/* Takes the text over. There is no row for NULL. */
static void add_row(struct json *envelope, const char *label, char *text)
{
    json_set_string(envelope, label, text);
    free(text);
}

static char *describe_profile(const struct profile *profile)
{
    return profile->path ? text_printf("%s (%s)", profile->name, profile->path)
                         : text_copy(profile->name);
}

static char *describe_sandbox(const struct plan *plan)
{
    return text_printf("%s (%" PRId64 " MB, %" PRId64 " CPU%s)", plan->sandbox, plan->memory_mb,
                       plan->cpus, plan->cpus == 1 ? "" : "s");
}

static char *describe_isolation(const struct sandbox *sandbox)
{
    const struct plan *plan = &sandbox->plan;
    struct buffer text = {0};
    buffer_add_text(&text, plan->isolation == ISOLATION_VM ? "vm" : "container");
    if (plan->emulated)
        buffer_add_text(&text, ", emulated");
    if (sandbox->handle.driver != sandbox->services->drivers[0])
        buffer_printf(&text, " on %s", sandbox->handle.driver->name);
    if (plan->isolation_note)
        buffer_printf(&text, " (%s)", plan->isolation_note);
    return buffer_steal(&text);
}

struct json *envelope_new(const struct sandbox *sandbox, const struct credentials *credentials,
                          struct error *error)
{
    const struct plan *plan = &sandbox->plan;
    const struct image_request wanted = areas_image(sandbox, plan);
    char *image = image_describe(&wanted, error);
    if (!image)
        return NULL;

    struct json *envelope = json_new(JSON_OBJECT);
    add_row(envelope, "PROFILE", describe_profile(sandbox->profile));
    add_row(envelope, "SANDBOX", describe_sandbox(plan));
    add_row(envelope, "ISOLATION", describe_isolation(sandbox));
    add_row(envelope, "WORKSPACE", text_printf("%s as %s", plan->workspace, plan->guest_home));
    add_row(envelope, "PROJECT", plan_describe_view(&plan->view));
    add_row(envelope, "IMAGE", image);
    add_row(envelope, "NETWORK", plan_describe_network(&plan->network));
    add_row(envelope, "CREDENTIALS", credentials_describe(credentials));
    add_row(envelope, "FROM THE HOST", plan_describe_bridge(&plan->bridge));
    if (plan->unenforced.count > 0)
        add_row(envelope, "NOT ENFORCED", strlist_join(&plan->unenforced, "; "));
    return envelope;
}
