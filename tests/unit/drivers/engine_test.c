#include "common/text.h"
#include "daemon/driver/engine/run_words.h"
#include "daemon/plan/ability.h"
#include "tests/unit/drivers/words.h"
#include "tests/unit/unit.h"

#include <string.h>

static const struct guest_ids caller = {501, 20};
static const struct plan usual_plan = {
    .sandbox = "brig-x",
    .memory_mb = 512,
    .cpus = 2,
    .pids_max = 99,
    .sudo = true,
};

static bool parse(struct engine_host *host, const char *engine, const char *text,
                  struct error *error)
{
    AUTO_JSON struct json *info = json_parse(text, strlen(text), error);
    return engine_host_parse(host, engine, info, error);
}

TEST(info_tells_of_root_and_of_limits)
{
    AUTO_ERROR struct error error = {0};
    struct engine_host host;
    ASSERT_OK(parse(&host, "podman",
                    "{\"host\":{\"security\":{\"rootless\":true},\"cgroupVersion\":\"v2\","
                    "\"cgroupControllers\":[\"memory\",\"pids\"]}}",
                    &error),
              error);
    ck_assert(host.rootless && host.cgroups == (CAN_FREEZE | CAN_LIMIT_MEMORY | CAN_LIMIT_PIDS));
    ASSERT_OK(parse(&host, "docker",
                    "{\"SecurityOptions\":[\"name=rootless\"],\"CpuCfsQuota\":true}", &error),
              error);
    ck_assert(host.rootless && host.cgroups == (CAN_FREEZE | CAN_LIMIT_CPUS));
    ASSERT_OK(parse(&host, "podman",
                    "{\"host\":{\"security\":{\"rootless\":true},\"cgroupVersion\":\"v1\","
                    "\"cgroupControllers\":[\"memory\"]}}",
                    &error),
              error);
    ck_assert_uint_eq(host.cgroups, 0);
}

TEST(an_engine_that_cannot_serve_is_refused)
{
    AUTO_ERROR struct error error = {0};
    struct engine_host host;
    ASSERT_FAILS(parse(&host, "docker", "{\"host\":{}}", &error), error, ERROR_INVALID,
                 "really podman");
    ASSERT_FAILS(parse(&host, "docker", "{\"ServerErrors\":[\"Cannot connect\"]}", &error), error,
                 ERROR_UNAVAILABLE, "Cannot connect");
    ASSERT_FAILS(parse(&host, "docker", "{\"SecurityOptions\":[\"name=userns\"]}", &error), error,
                 ERROR_UNSUPPORTED, "userns-remap");
}

TEST(the_agent_runs_as_whoever_the_user_is_in_the_guest)
{
    static const struct {
        const char *engine;
        bool rootless, root_profile;
        unsigned user, owner;
    } cases[] = {
        {"podman", true, false, 1000, 1000}, {"podman", true, true, 0, 0},
        {"docker", true, false, 0, 0},       {"docker", false, false, 501, 501},
        {"docker", false, true, 0, 501},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct engine_host host = {.rootless = cases[i].rootless};

        struct engine_fit fit = engine_host_fit(&host, dialect_find(cases[i].engine), NULL,
                                                cases[i].root_profile, caller);
        ck_assert_uint_eq(fit.user.uid, cases[i].user);
        ck_assert_uint_eq(fit.owner.uid, cases[i].owner);
        ck_assert_int_eq((fit.abilities & CAN_LOCK_ROOT) != 0, cases[i].user != 0);
    }
}

static bool run_words(const char *engine, struct engine_host host, const struct plan *plan,
                      const char *path, struct strlist *words, struct error *error)
{
    AUTO_FREE char *copy = text_copy(path);
    struct mount mount = {MOUNT_OVERLAY, copy, copy, .read_only = true};
    struct engine_fit fit = engine_host_fit(
        &host, dialect_find(engine), plan->runtime.containerd_runtime, plan->run_as_root, caller);
    struct run_request request = {dialect_find(engine),        plan,   &fit,
                                  &(struct mounts){&mount, 1}, "mark", "image"};
    return run_words_options(&request, words, error);
}

TEST(only_the_limits_that_the_host_has_are_asked_for)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist words = {0};
    struct engine_host host = {true, CAN_LIMIT_MEMORY};
    ASSERT_OK(run_words("podman", host, &usual_plan, "/p", &words, &error), error);
    ASSERT_WORDS(words, "--memory|512m");
    ASSERT_WORDS(words, "--userns|keep-id:uid=1000,gid=1000");
    ASSERT_WORDS(words, "--network|none");
    ck_assert(!words_have(&words, "--cpus") && !words_have(&words, "no-new-privileges"));
}

TEST(a_file_name_cannot_add_an_option_to_a_mount)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist words = {0};
    struct engine_host host = {0};
    ASSERT_OK(run_words("docker", host, &usual_plan, "/a\",rw", &words, &error), error);
    ASSERT_WORDS(words, "--mount|type=bind,\"source=/a\"\",rw\",\"target=/a\"\",rw\",readonly");
    ASSERT_OK(run_words("nerdctl", host, &usual_plan, "/a\"", &words, &error), error);
    ASSERT_WORDS(words, "--mount|type=bind,source=/a\",target=/a\",readonly");
    ASSERT_FAILS(run_words("nerdctl", host, &usual_plan, "/a,rw", &words, &error), error,
                 ERROR_UNSUPPORTED, "rename it");
    ASSERT_FAILS(run_words("docker", host, &usual_plan, "/\xff", &words, &error), error,
                 ERROR_UNSUPPORTED, "rename it");
    ASSERT_FAILS(run_words("docker", host, &usual_plan, "/a\r\n", &words, &error), error,
                 ERROR_UNSUPPORTED, "rename it");
}
