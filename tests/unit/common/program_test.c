#include "common/program.h"

#include "common/child.h"
#include "common/env.h"
#include "common/guest_dirs.h"
#include "common/path.h"
#include "common/text.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_program(const char *path, const char *script)
{
    AUTO_FREE char *text = text_printf("#!/bin/sh\n%s\n", script);

    unit_write(path, text);
    ck_assert_int_eq(chmod(path, 0755), 0);
}

/* A guest has "project", which comes first on the PATH. "own" is the user's. */
static void set_up(struct strlist *env)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *project = path_join(unit_dir(), "project");

    write_program("project/bin/tool", "echo guest");
    write_program("project/bin/only-here", "echo guest");
    write_program("own/tool", "echo own");
    ASSERT_OK(guest_dirs_add(unit_dir(), project, &error), error);
    strlist_printf(env, "PATH=%s/project/bin:project/bin::%s/own", unit_dir(), unit_dir());
}

TEST(a_guest_s_program_is_passed_over_or_refused)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};

    set_up(&env);
    AUTO_FREE char *found = program_find("tool", NULL, &env, &error);
    ck_assert(found && text_ends_with(found, "/own/tool"));
    ASSERT_FAILS(program_find("only-here", NULL, &env, &error), error, ERROR_REFUSED,
                 "a guest has had");
    ASSERT_FAILS(program_find("absent", "pack", &env, &error), error, ERROR_UNAVAILABLE,
                 "install the pack package");
}

TEST(no_link_leads_to_or_through_a_guest_s_directory)
{
    static const char *const paths[] = {"own/into", "own/dir/tool", "own/through",
                                        "own/../project/bin/tool", "own/dir/../../own/tool"};
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};

    set_up(&env);
    write_program("project-2/tool", "");
    ck_assert(symlink("../project/bin/tool", "own/into") == 0 &&
              symlink("../project/bin", "own/dir") == 0 && symlink("/bin/sh", "project/out") == 0 &&
              symlink("../project/out", "own/through") == 0 &&
              symlink("../project-2/tool", "own/beside") == 0 && symlink("loop", "own/loop") == 0);

    for (size_t i = 0; i < ARRAY_COUNT(paths); i++) {
        AUTO_FREE char *path = path_join(unit_dir(), paths[i]);
        ASSERT_FAILS(program_find(path, NULL, NULL, &error), error, ERROR_REFUSED, paths[i]);
    }
    AUTO_FREE char *beside = path_join(unit_dir(), "own/beside");
    AUTO_FREE char *loop = path_join(unit_dir(), "own/loop");
    ASSERT_OK(program_check(beside, NULL, &error) && program_check(loop, NULL, &error), error);
}

TEST(a_directory_is_known_after_a_move_and_so_is_the_next_in_its_place)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};
    AUTO_FREE char *project = path_join(unit_dir(), "project");

    set_up(&env);
    ck_assert_int_eq(rename("project", "first"), 0);
    set_up(&env);
    ck_assert_int_eq(rename("project", "own/second"), 0);

    AUTO_FREE char *first = path_join(unit_dir(), "first/bin/tool");
    AUTO_FREE char *second = path_join(unit_dir(), "own/second/bin/tool");
    AUTO_FREE char *own = path_join(unit_dir(), "own/tool");
    ASSERT_FAILS(program_check(first, NULL, &error), error, ERROR_REFUSED, project);
    ASSERT_FAILS(program_check(second, NULL, &error), error, ERROR_REFUSED, project);
    ASSERT_OK(program_check(own, NULL, &error), error);
}

TEST(a_script_is_refused_for_its_interpreter)
{
    static const struct {
        const char *first_line;
        bool is_refused;
    } cases[] = {
        {"#!@/project/bin/tool", true},
        {"#!@/project/bin/env sh", true},
        {"#!@/project/a=b/tool", true},
        {"#! @/own/linked -x", true},
        {"#!/usr/bin/env linked", true},
        {"#!/usr/bin/env -S A=b linked -x", true},
        {"#!@/own/script-of-linked", true},
        {"#!/usr/bin/env tool", false},
        {"#!/usr/bin/env only-here", false},
        {"#!/bin/sh @/project", false},
        {"#!@/own/script", false},
        {"#!/usr/bin/env", false},
        {"#!", false},
    };
    AUTO_STRLIST struct strlist env = {0};
    AUTO_FREE char *script = path_join(unit_dir(), "own/script");

    set_up(&env);
    ck_assert_int_eq(symlink("../project/bin/tool", "own/linked"), 0);
    unit_write("own/script-of-linked", "#!/usr/bin/env linked\n");
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        const char *line = cases[i].first_line;
        int before = (int)strcspn(line, "@");
        AUTO_FREE char *text =
            line[before] ? text_printf("%.*s%s%s\n", before, line, unit_dir(), line + before + 1)
                         : text_printf("%s\n", line);

        unit_write("own/script", text);
        ck_assert_msg(program_check(script, &env, &error) != cases[i].is_refused, "%s", line);
    }
}

TEST(an_empty_path_does_not_mean_the_current_directory)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};

    strlist_add(&env, "PATH=");
    ASSERT_OK(program_clean_path(&env, &error), error);
    ck_assert(text_after(env_get(&env, "PATH"), "/usr/"));
}

TEST(a_child_is_no_guest_s_program_and_finds_none)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_BUFFER struct buffer out = {0};
    const struct child_spec spec = {&argv, &env, .timeout_ms = 60000};

    set_up(&env);
    STRLIST_ADD(&argv, "/bin/sh", "-c", "tool");
    ASSERT_OK(child_check(&spec, &out, &error), error);
    ck_assert_str_eq(buffer_text(&out), "own\n");

    strlist_clear(&argv);
    strlist_printf(&argv, "%s/project/bin/tool", unit_dir());
    ASSERT_FAILS(child_check(&spec, NULL, &error), error, ERROR_REFUSED, "a guest has had");
}
