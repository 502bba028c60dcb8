#include "daemon/config/profile.h"

#include "common/text.h"
#include "daemon/config/profile_export.h"
#include "specs/specs.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Six lines, so what a test adds starts on the seventh. */
#define MINIMAL "name: a\nbinary: a\nimage: x\nguestHome: /home/a\nmem: 512\ncpus: 1\n"
#define TMPFS "volumes:\n- {kind: tmpfs, path: .a}\n"

static const struct profile *parse(const char *text)
{
    AUTO_ERROR struct error error = {0};
    const struct profile *profile = profile_parse(text, strlen(text), NULL, &error);
    ASSERT_OK(profile, error);
    return profile;
}

TEST(defaults_and_shorthands_are_filled_in)
{
    AUTO_PROFILE const struct profile *profile =
        parse(MINIMAL "KIND: Agent\nheadless: yes\ndeny:\n"
                      "secrets: [one, {name: two, required: false}]\n"
                      "forward: [AWS_*]\n"
                      "env: [{name: N, value: 1}, {name: T, ref: secrets.one}]\n"
                      "files: [{ref: secrets.two, path: .a/x}, "
                      "{ref: secrets.two, path: .a/y, mode: 0400}]\n"
                      "volumes: [{kind: hostmount, path: .a/kept}, {kind: tmpfs, path: .a}, "
                      "{kind: tmpfs, path: .b, size: 1GiB}]\n"
                      "onboarding: {file: a.json, seed: {done: true}}\n");
    ck_assert(profile->sudo && profile->headless && !profile->run_as_root);
    ck_assert_pstr_eq(json_get_string(profile->document, "kind"), "agent");
    ck_assert(json_get_bool(profile->document, "headless"));
    ck_assert(profile->secrets[0].required && !profile->secrets[1].required);
    ck_assert_str_eq(profile->bindings[0].value, "1");
    ck_assert_str_eq(profile->bindings[1].refs.items[0], "secrets.one");
    ck_assert_str_eq(profile->bindings[2].name, "AWS_*");
    ck_assert_int_eq(profile->files[0].mode, 0600);
    ck_assert_int_eq(profile->files[1].mode, 0400);
    ck_assert_int_eq(profile->volumes[0].size_bytes, 64 * MIB);
    ck_assert_int_eq(profile->volumes[1].size_bytes, 1024 * MIB);
    ck_assert_int_eq(profile->volumes[2].kind, VOLUME_HOSTMOUNT);
    ck_assert(json_get_bool(profile->onboarding[0].seed, "done"));
}

static const struct {
    const char *text;
    const char *words;
} mistakes[] = {
    {"", "the profile is empty"},
    {"- a", "must be a mapping"},
    {"name: a\nmem: 512\ncpus: 1\n", "needs \"guestHome\""},
    {"name: My Agent\n", "line 1: name: \"My Agent\" cannot name a profile"},
    {"name: a\nguestHome: /home/../etc\n", "line 2: guestHome"},
    {"name: a\nguestHome: /a\nmem: 4g\n", "line 3: \"mem\" must be a whole number"},
    {"name: a\nguestHome: /a\nmem: 512\ncpus: 1\n", "needs \"image\" or \"build\""},
    {"name: a\nguestHome: /a\nmem: 512\ncpus: 1\nimage: x\n", "an agent needs \"binary\""},
    {"name: a\nguestHome: /a\nmem: 512\ncpus: 1\nbuild: debain\n", "line 5"},
    {MINIMAL "build: debian\n", "line 7: give \"image\" or \"build\", not both"},
    {MINIMAL "forwad: [A]\n",
     "line 7: a profile has no field \"forwad\"; did you mean \"forward\""},
    {MINIMAL "Mem: 1024\n", "line 7: \"mem\" is given twice"},
    {MINIMAL "version: 2\n", "line 7: \"version\""},
    {MINIMAL "hostCredential: {a: b}\n", "`brig secret import`"},
    {MINIMAL "kind: desktop\n", "must be one of agent, shell, gui, not \"desktop\""},
    {MINIMAL "sudo: maybe\n", "must be true or false"},
    {MINIMAL "sudo: false\nrunAsRoot: true\n", "line 7: \"sudo: false\" locks root"},
    {MINIMAL "deny: A\n", "must be a list"},
    {MINIMAL "forward: [\"*\"]\n", "not a variable's name"},
    {MINIMAL "forward:\n- A=hunter2\n", "line 8: name: \"A=…\" is not"},
    {MINIMAL "env: [{name: A}]\n", "exactly one of"},
    {MINIMAL "env: [{name: A, value: b, ref: env.B}]\n", "exactly one of"},
    {MINIMAL "env: [{name: A, ref: B}]\n", "env.NAME or secrets.NAME"},
    {MINIMAL "env: [{name: A, ref: env.A}]\nforward: [A]\n", "line 8: A is bound twice"},
    {MINIMAL "env: [{name: A, value: b, hosts: [a.test]}]\n", "cannot be written in a profile"},
    {MINIMAL "env: [{name: A, ref: env.A, hosts: []}]\n", "empty \"hosts\""},
    {MINIMAL "env:\n- name: A\n  ref: env.A\n  hosts:\n", "empty \"hosts\""},
    {MINIMAL "egressHosts:\n- https://a.test/\n", "line 8: egressHosts"},
    {MINIMAL "secrets: [token]\nenv:\n- name: A\n  refs:\n  - env.A\n  - secrets.tokn\n",
     "line 12: the secret \"tokn\" is not declared under \"secrets\"; did you mean \"token\""},
    {MINIMAL "env: [{name: A, value: b, when: env.B}]\n", "\"when\" must be secrets.NAME"},
    {MINIMAL "secrets: [a, a]\n", "declared twice"},
    {MINIMAL "secrets: [1a]\n", "a secret's name"},
    {MINIMAL "secrets: [{name: a, sources: [{from: file}]}]\n", "needs \"path\""},
    {MINIMAL "secrets: [{name: a, sources: [{from: env, path: /a}]}]\n", "does not go with"},
    {MINIMAL "secrets: [{name: a, sources: [{from: file, path: a}]}]\n", "must start with"},
    {MINIMAL "secrets: [a]\nfiles: [{ref: secrets.a, path: a}]\n", "would be written to disk"},
    {MINIMAL TMPFS "secrets: [a]\nfiles: [{ref: secrets.a, path: .ab/c}]\n", "written to disk"},
    {MINIMAL TMPFS "secrets: [a]\nfiles: [{ref: secrets.a, path: .a/../b}]\n", "relative path"},
    {MINIMAL TMPFS "- {kind: hostmount, path: .a/b}\nsecrets: [a]\n"
                   "files: [{ref: secrets.a, path: .a/b/c}]\n",
     "by way of the hostmount .a/b"},
    {MINIMAL TMPFS "secrets: [a]\nfiles: [{ref: secrets.a, path: .a/b, mode: 4755}]\n", "octal"},
    {MINIMAL TMPFS "- {kind: hostmount, path: .b}\n", "line 9: the hostmount .b is not below"},
    {MINIMAL TMPFS "- {kind: tmpfs, path: .a/b}\n", "overlap"},
    {MINIMAL TMPFS "- {kind: tmpfs, path: .b, size: 64}\n", "a size with its unit"},
    {MINIMAL TMPFS "onboarding: {file: .a/b, seed: c}\n", "a tmpfs hides .a/b"},
    {MINIMAL "onboarding: {file: a, trustKey: [b]}\n", "two keys"},
    {MINIMAL "hostFiles: [{source: ~/a, path: a}]\n", "would be written to disk"},
    {MINIMAL TMPFS "hostFiles: [{source: ~/a, path: .a/b, set: c}]\n", "must be a mapping"},
    {MINIMAL TMPFS "noteFile: .a/b\n", "a tmpfs hides .a/b"},
    {MINIMAL "hostConfigDir: ~/../a\nconfigPaths: [a]\n", "needs a \"hostConfigDir\" such as"},
    {MINIMAL "projectPaths: [a]\n", "needs \"hostConfigDir\""},
};

TEST(mistakes_are_refused_by_line_and_cause)
{
    for (size_t i = 0; i < ARRAY_COUNT(mistakes); i++) {
        AUTO_ERROR struct error error = {0};
        const char *text = mistakes[i].text;
        ck_assert_msg(!profile_parse(text, strlen(text), NULL, &error), "accepted: %s", text);
        unit_assert_error(&error, ERROR_INVALID, mistakes[i].words);
    }
}

TEST(the_command_has_the_profiles_own_arguments)
{
    AUTO_PROFILE const struct profile *profile =
        parse(MINIMAL "args: [-a]\ndangerArgs: [-d]\nnameArgs: [\"--name={name}\"]\n");
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist more = {0};
    strlist_add(&more, "-m");
    ASSERT_OK(profile_command(profile, &more, true, "My {name}; $(x)", &argv, &error), error);
    AUTO_FREE char *joined = strlist_join(&argv, "|");
    ck_assert_str_eq(joined, "a|-a|-m|-d|--name=My {name}; $(x)");

    AUTO_PROFILE const struct profile *plain = parse(MINIMAL);
    ASSERT_FAILS(profile_command(plain, &more, true, NULL, &argv, &error), error, ERROR_UNSUPPORTED,
                 "dangerArgs");
}

static const struct profile *copy_of(const char *text, const char *name)
{
    AUTO_PROFILE const struct profile *original = parse(text);
    AUTO_BUFFER struct buffer exported = {0};
    export_profile(original, name, EXPORT_YAML, &exported);
    const struct profile *copy = parse(exported.data);
    ck_assert_str_eq(copy->name, name);
    return copy;
}

TEST(a_copy_of_each_built_in_keeps_its_comments_and_one_header)
{
    for (const struct spec *spec = spec_table; spec->path; spec++) {
        if (!text_after(spec->path, "profiles/"))
            continue;
        AUTO_PROFILE const struct profile *copy = copy_of(spec->text, "mine");
        ck_assert(strstr(copy->text.data, strchr(spec->text, '#')));
        ck_assert(!copy->aliases.count && !copy->reserved);

        AUTO_PROFILE const struct profile *again = copy_of(copy->text.data, "mine");
        ck_assert_str_eq(again->text.data, copy->text.data);
    }
}

TEST(a_profile_on_one_line_is_renamed_too)
{
    AUTO_PROFILE const struct profile *copy = copy_of(
        "{binary: a, name: a, aliases: [b], image: a, guestHome: /a, mem: 64, cpus: 1}", "c");
    ck_assert_str_eq(copy->binary, "a");
    ck_assert_uint_eq(copy->aliases.count, 0);
}
