#include "common/text.h"
#include "daemon/lib/yaml.h"
#include "daemon/plan/fields.h"
#include "daemon/plan/make.h"
#include "daemon/plan/mounts.h"
#include "tests/unit/unit.h"

#include <string.h>

static const char profile_text[] =
    "{name: box, kind: shell, image: box, guestHome: /home/agent, mem: 512, cpus: 1,\n"
    " secrets: [login], files: [{ref: secrets.login, path: .auth/login}],\n"
    " volumes: [{kind: tmpfs, path: .auth, size: 1m}, {kind: hostmount, path: .auth/kept, file: "
    "true}],\n"
    " env: [{name: TOKEN, ref: env.TOKEN, hosts: [api.test]}]}\n";

static const struct runtime_offer able = {"able", ~(unsigned)(CAN_VM | CAN_PULL) &
                                                      ((CAN_FILTER_TERMINAL << 1) - 1)};

/* None of its paths exists. */
static bool make(struct plan *plan, const struct runtime_offer *offer, const char *flags,
                 struct error *error)
{
    AUTO_PROFILE const struct profile *profile =
        profile_parse(profile_text, strlen(profile_text), NULL, error);
    AUTO_JSON struct json *values = yaml_parse(flags, strlen(flags), error);
    AUTO_SETTINGS struct settings settings;

    settings_init(&settings);
    ASSERT_OK(profile && values &&
                  settings_apply(&settings, values, SOURCE_FLAG, "/none", "/none", error),
              *error);
    return plan_make(plan,
                     &(struct plan_sources){"brig-box", profile, &settings, offer, "/none/w",
                                            "/none/p", "/none", NULL, 8},
                     error);
}

static void make_full(struct plan *plan)
{
    AUTO_ERROR struct error error = {0};

    ASSERT_OK(make(plan, &able, "{mount: ['m:ro'], mcp: x, deny_host: a.test, mem: 700, cpus: 64}",
                   &error),
              error);
}

TEST(a_plan_survives_its_json)
{
    AUTO_ERROR struct error error = {0};
    AUTO_PLAN struct plan plan = {0};
    AUTO_PLAN struct plan read = {0};

    make_full(&plan);
    ck_assert(plan.memory_mb == 700 && plan.cpus == 8);
    AUTO_JSON struct json *json = plan_to_json(&plan);
    ASSERT_OK(plan_from_json(&read, json, &error), error);
    AUTO_JSON struct json *again = plan_to_json(&read);
    ck_assert(json_equal(json, again));
}

static struct json *other_value(const struct plan_field *field, const struct json *value)
{
    struct json *other = json_new(JSON_ARRAY);

    if (field->type == PLAN_TEXTS)
        json_push(other, json_new_string("other"));
    if (field->type == PLAN_TEXTS || field->type == PLAN_BITS || field->type == PLAN_RECORDS)
        return other;
    json_free(other);
    if (field->type == PLAN_SWITCH)
        return json_new_bool(!text_equal(value->text, "true"));
    if (field->type == PLAN_CHOICE)
        return json_new_string(field->names[text_equal(field->names[0], value->text)]);
    return field->type == PLAN_NUMBER ? json_new_int(12345) : json_new_string("/other");
}

static void change_each(const struct plan *plan, const struct json *whole,
                        const struct plan_field *fields, struct json *object)
{
    for (const struct plan_field *field = fields; field->key; field++) {
        struct json *value = json_get(object, field->key);

        if (field->fields && field->effect != PLAN_DERIVED)
            change_each(plan, whole, field->fields,
                        field->type == PLAN_GROUP ? value : value->items[0]);
        if (field->type == PLAN_GROUP)
            continue;

        AUTO_ERROR struct error error = {0};
        AUTO_PLAN struct plan changed = {0};
        AUTO_STRLIST struct strlist changes = {0};
        struct json *original = json_copy(value);

        json_set(object, field->key, other_value(field, value));
        ASSERT_OK(plan_from_json(&changed, whole, &error), error);
        plan_compare(plan, &changed, &changes);
        ck_assert_msg(changes.count == (field->effect <= PLAN_LIVE), "%s", field->key);
        json_set(object, field->key, original);
    }
}

TEST(each_member_takes_a_restart_unless_its_row_says_otherwise)
{
    AUTO_PLAN struct plan plan = {0};

    make_full(&plan);
    AUTO_JSON struct json *json = plan_to_json(&plan);
    change_each(&plan, json, plan_fields, json);
}

static size_t size_of(const struct plan_field *field)
{
    static const size_t sizes[] = {
        [PLAN_TEXT] = sizeof(char *),
        [PLAN_TEXTS] = sizeof(struct strlist),
        [PLAN_SWITCH] = sizeof(bool),
        [PLAN_NUMBER] = sizeof(int64_t),
        [PLAN_CHOICE] = sizeof(unsigned),
        [PLAN_BITS] = sizeof(unsigned),
        [PLAN_RECORDS] = sizeof(void *) + sizeof(size_t),
    };
    return sizes[field->type];
}

/* The rows, in order, leave nothing between them but padding. Gives the size that they cover. */
static size_t check_coverage(const struct plan_field *fields)
{
    size_t end = 0, widest = 1;

    for (const struct plan_field *field = fields; field->key; field++) {
        size_t size = field->type == PLAN_GROUP ? check_coverage(field->fields) : size_of(field);
        size_t alignment = size > 0 && size < sizeof(void *) ? size : sizeof(void *);

        ck_assert_msg(field->offset == (end + alignment - 1) / alignment * alignment, "before %s",
                      field->key);
        if (field->type == PLAN_RECORDS)
            ck_assert_uint_eq(check_coverage(field->fields), field->record_size);
        end = field->offset + size;
        widest = alignment > widest ? alignment : widest;
    }
    return (end + widest - 1) / widest * widest;
}

TEST(no_member_lacks_a_row)
{
    ck_assert_uint_eq(check_coverage(plan_fields), sizeof(struct plan));
}

TEST(the_mounts_are_laid_out_parents_first)
{
    AUTO_PLAN struct plan plan = {0};
    AUTO_BUFFER struct buffer layout = {0};

    make_full(&plan);
    for (size_t i = 0; i < plan.mount_count; i++)
        buffer_printf(&layout, "%s%s ", plan.mounts[i].target,
                      plan_mount_is_writable(&plan, &plan.mounts[i]) ? "*" : "");
    ck_assert_str_eq(layout.data,
                     "/home/agent* /home/agent/.auth /home/agent/.auth/kept* /none/p* /none/m ");

    AUTO_FREE char *in_home = plan_guest_path(&plan, "/none/w/a");
    AUTO_FREE char *in_place = plan_guest_path(&plan, "/none/m");
    ck_assert_str_eq(in_home, "/home/agent/a");
    ck_assert_str_eq(in_place, "/none/m");
    ck_assert(!plan_find_mount(&plan, "/none/more"));
}

TEST(a_default_is_named_and_the_same_choice_is_refused)
{
    struct runtime_offer unable = {"unable"};
    AUTO_ERROR struct error error = {0};
    AUTO_PLAN struct plan plan = {0};

    ASSERT_OK(make(&plan, &unable, "{}", &error), error);
    ck_assert(strlist_has(&plan.unenforced, "memory limit"));
    ck_assert(strlist_has(&plan.unenforced, "the broker that keeps TOKEN out of the guest"));
    plan_clear(&plan);

    ASSERT_FAILS(make(&plan, &unable, "{mem: 700}", &error), error, ERROR_UNSUPPORTED,
                 "BRIG_RUNTIME=builtin");
    plan_clear(&plan);

    unable.best_effort = CAN_LIMIT_MEMORY;
    ASSERT_OK(make(&plan, &unable, "{mem: 700}", &error), error);
    ck_assert(strlist_has(&plan.unenforced, "memory limit"));
}
