#include "daemon/files/scan.h"

#include "common/child.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/outer_git.h"
#include "daemon/files/patterns.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

/* Each test is a process of its own, which ends with these still in use. */
static struct layout layout;
static struct scan scan;
static struct error error;

static void shell(const char *script)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-ec", script);
    STRLIST_ADD(&env, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=A",
                "GIT_COMMITTER_NAME=A", "EMAIL=a@example.com");
    ASSERT_OK(
        child_check(&(struct child_spec){&argv, &env, "app", .timeout_ms = 60000}, NULL, &error),
        error);
}

static struct tree *make_project(const char *script)
{
    AUTO_FREE char *root = path_join(unit_dir(), "app");
    ASSERT_OK(file_make_dirs(root, 0755, &error), error);
    shell("git init -q --template= .; mkdir .git/hooks");
    shell(script);
    layout.git = program_find("git", "git", NULL, &error);
    layout.scratch_dir = path_join(unit_dir(), "scratch");
    layout.patterns = patterns_load(&error);
    struct tree *tree = layout_add(&layout, TREE_FILES, root, root);
    scan = (struct scan){&layout, tree, matcher_new(layout.git, layout.scratch_dir)};
    return tree;
}

static void assert_found(enum finding_kind kind, const char *expected)
{
    AUTO_STRLIST struct strlist paths = {0};
    ASSERT_OK(scan_run(&scan, &error), error);
    for (size_t i = 0; i < scan.findings.count; i++)
        if (scan.findings.items[i].kind == kind)
            strlist_add(&paths, scan.findings.items[i].path);
    AUTO_FREE char *found = strlist_join(&paths, " ");
    ck_assert_str_eq(found, expected);
}

TEST(the_defaults_hide_secrets_and_spare_examples)
{
    make_project(
        "mkdir -p a/.ssh a/.kube .docker; touch .env .env.local .env.example "
        ".env.local.sample a/id_rsa a/id_rsa.pub a/.ssh/config a/.kube/config a/.kube/cache "
        ".docker/config.json config.json prod.tfstate.backup environment");
    assert_found(FOUND_HIDDEN, ".docker/config.json .env .env.local a/.kube/config a/.ssh a/id_rsa "
                               "prod.tfstate.backup");
}

TEST(some_files_are_hidden_by_their_text)
{
    make_project(
        "mkdir a b; echo '//r/:_authToken=abc' > a/.npmrc; echo save-exact=true > .npmrc; "
        "echo '//r/:_authToken=${TOKEN}' > b/.npmrc; echo 'BEGIN CERTIFICATE' > ca.pem; "
        "echo 'BEGIN EC PRIVATE KEY' > key.pem; mkdir c d; "
        "printf '_auth\\t=\\tabc' > c/.npmrc; echo registry=https://me:abc@r/ > d/.npmrc; "
        "echo 'npmAuthToken: abc' > a/.yarnrc.yml; echo 'npmAuthToken: \"$T\"' > .yarnrc.yml");
    assert_found(FOUND_HIDDEN, "a/.npmrc a/.yarnrc.yml c/.npmrc d/.npmrc key.pem");
}

TEST(what_git_tracks_is_not_hidden)
{
    make_project("mkdir .aws; touch .env .env.test .aws/task.json .aws/credentials; "
                 "git add .env.test .aws/task.json");
    assert_found(FOUND_HIDDEN, ".aws/credentials .env");
}

TEST(a_sha256_repository_tracks_files_too)
{
    make_project("rm -r .git; git init -q --object-format=sha256; touch .env .env.test; "
                 "git add .env.test");
    assert_found(FOUND_HIDDEN, ".env");
}

TEST(a_guest_cannot_claim_that_git_tracks_a_file)
{
    struct tree *tree = make_project(
        "echo guess > .env; echo old > .env.old; echo honest > .env.test; git add .env*; "
        "echo secret > .env; echo edited > .env.old");
    tree->was_shared = true;
    strlist_add(&tree->tracked, ".env.old");
    assert_found(FOUND_HIDDEN, ".env");
}

TEST(only_ignored_dependency_directories_go_unsearched)
{
    make_project("mkdir node_modules secrets vendor; touch node_modules/.env secrets/.env "
                 "vendor/.env; printf 'node_modules/\\nsecrets/\\nvendor/*\\n' > .gitignore");
    assert_found(FOUND_HIDDEN, "secrets/.env vendor/.env");
    assert_found(FOUND_DEPENDENCIES, "node_modules");
}

TEST(ignoring_a_directory_does_not_uncover_what_was_hidden_in_it)
{
    struct tree *tree = make_project("mkdir build; touch build/sign.key; echo build > .gitignore");
    strlist_add(&tree->covered, "build/sign.key");
    assert_found(FOUND_HIDDEN, "build/sign.key");
}

TEST(a_pattern_that_names_a_build_directory_reaches_into_it)
{
    make_project("mkdir -p build/a; touch build/a/token; echo build > .gitignore");
    strlist_add(&layout.excludes, "build/a/token");
    assert_found(FOUND_HIDDEN, "build/a/token");
}

TEST(other_names_of_a_hidden_file_are_hidden)
{
    make_project("mkdir conf; touch .env conf/real; ln .env twin; ln -s conf/real .env.local");
    assert_found(FOUND_HIDDEN, ".env .env.local conf/real twin");
}

TEST(a_name_that_a_hidden_file_gains_later_is_hidden)
{
    make_project("touch .env");
    assert_found(FOUND_HIDDEN, ".env");
    shell("ln .env twin");
    assert_found(FOUND_HIDDEN, ".env twin");
}

TEST(an_editors_copy_is_hidden_if_its_file_is)
{
    make_project("echo 'PRIVATE KEY' > a.pem; touch .a.pem.swp '#.env#' b.key~ x.db.bak main.c~; "
                 "touch test.key test.key.orig '~' '..swp' '.~'; git add test.key; "
                 "echo _auth=abc > .npmrc.old");
    strlist_add(&layout.excludes, "*.db");
    assert_found(FOUND_HIDDEN, "#.env# .a.pem.swp .npmrc.old a.pem b.key~ x.db.bak");
}

TEST(the_defaults_match_in_any_case)
{
    make_project("mkdir .VSCode; touch Cert.PFX .VSCode/Tasks.json; echo 'PRIVATE KEY' > A.PEM");
    assert_found(FOUND_HIDDEN, "A.PEM Cert.PFX");
    assert_found(FOUND_PROTECTED, ".VSCode/Tasks.json .git/hooks");
}

TEST(tracking_a_link_or_a_directory_shows_nothing_behind_it)
{
    make_project(
        "mkdir conf aws build; touch conf/real aws/key aws/README build/token; echo build > "
        ".gitignore; ln -s conf/real .env; ln -s aws .aws; ln -s build/token .env.ci; "
        "git add .env aws/README");
    assert_found(FOUND_HIDDEN, ".aws .env.ci aws/key build/token conf/real");
    assert_found(FOUND_DEPENDENCIES, "");
}

TEST(nothing_is_covered_inside_a_hidden_directory)
{
    make_project("mkdir -p vault/prod; touch vault/prod/env; ln -s vault/prod/env .env");
    strlist_add(&layout.excludes, "vault");
    assert_found(FOUND_HIDDEN, ".env vault");
}

TEST(gitignore_outranks_the_exclude_file)
{
    make_project("mkdir .git/info build dist; printf 'build\\ndist' > .git/info/exclude; "
                 "printf '\\357\\273\\277!build' > .gitignore");
    assert_found(FOUND_DEPENDENCIES, "dist");
}

TEST(brigignore_adds_and_cannot_lift)
{
    make_project(
        "mkdir -p data a/data; touch .env x.db keep.db y.log data/1 a/data/1; git add y.log; "
        "printf '\\357\\273\\277*.db\\r\\n\\r\\n!keep.db\\r\\n/data/ \\r\\n!.env\\r\\n!*.log' "
        "> .brigignore");
    strlist_add(&layout.excludes, "*.log");
    assert_found(FOUND_HIDDEN, ".env data x.db y.log");
}

TEST(brigignore_in_utf16_is_refused)
{
    make_project("printf '\\377\\376a\\000' > .brigignore");
    ASSERT_FAILS(scan_run(&scan, &error), error, ERROR_INVALID, "save it as UTF-8");
}

TEST(a_fifo_never_blocks_a_scan)
{
    make_project("mkdir build; touch .env; mkfifo .gitignore .git/index .npmrc");
    assert_found(FOUND_HIDDEN, ".env");
    shell("mkfifo .brigignore");
    ASSERT_FAILS(scan_run(&scan, &error), error, ERROR_REFUSED, ".brigignore is a FIFO");
}

TEST(expose_lifts_one_entry)
{
    struct tree *tree =
        make_project("mkdir .aws; touch .env .aws/config .aws/key .mcp.json .brig.yaml");
    static const char *const lifted[] = {".env", ".aws/config", ".mcp.json", ".brig.yaml"};
    for (size_t i = 0; i < ARRAY_COUNT(lifted); i++)
        strlist_take(&layout.exposed, path_join(tree->source, lifted[i]));
    assert_found(FOUND_HIDDEN, ".aws/key");
    assert_found(FOUND_PROTECTED, ".brig.yaml .git/hooks");
}

TEST(whatever_git_is_told_to_run_is_protected)
{
    make_project(
        "mkdir tools scripts; touch scripts/check shared.cfg; git config core.hooksPath tools; "
        "git config include.path ../shared.cfg; ln -s ../../scripts/check .git/hooks/pre-push");
    assert_found(FOUND_PROTECTED, ".git/hooks scripts/check shared.cfg tools");
}

TEST(hooks_are_found_through_includes_worktrees_and_the_users_configuration)
{
    make_project(
        "mkdir tools own; touch own/monitor; git commit -qm first --allow-empty; "
        "git worktree add -q linked; mkdir linked/tools; "
        "git config -f ../.gitconfig core.fsmonitor own/monitor; "
        "git config -f a.cfg include.path '~/app/b.cfg'; "
        "git config -f b.cfg include.path a.cfg; git config -f b.cfg core.hooksPath tools; "
        "git config include.path ../a.cfg");
    layout.home = text_copy(unit_dir());
    assert_found(FOUND_PROTECTED, ".git/hooks .git/worktrees/linked/commondir a.cfg b.cfg "
                                  "linked/.git linked/tools own/monitor tools");
}

static void boot(void)
{
    static struct strlist baseline;
    assert_found(FOUND_PLANTED, "");
    scan_add_paths(&scan, &baseline);
    scan.baseline = &baseline;
}

TEST(the_way_from_a_hook_to_its_script_cannot_be_turned)
{
    make_project("touch real; ln -s real step; cd .git/hooks; ln -s ../../step a; "
                 "ln -s ../../absent b; ln -s ../../no/dir c; ln -s d d");
    assert_found(FOUND_PROTECTED, ".git/hooks .git/hooks/d real step");
    boot();
    shell("touch absent; ln -s elsewhere no");
    assert_found(FOUND_PLANTED, "absent no");
}

TEST(a_file_that_a_new_link_or_setting_leads_to_is_not_moved_aside)
{
    make_project("mkdir tools; touch servers.json");
    boot();
    shell("ln -s servers.json .mcp.json; git config core.hooksPath tools");
    assert_found(FOUND_PLANTED, "");
    assert_found(FOUND_PROTECTED, ".git/hooks .mcp.json servers.json tools");
}

TEST(a_hooks_script_in_a_hidden_directory_is_not_taken_for_new)
{
    make_project("mkdir -p tools/hooks; touch check tools/lint; ln -s ../../check tools/hooks/a; "
                 "git config core.hooksPath tools/hooks; ln -s ../../tools/lint .git/hooks/b");
    strlist_add(&layout.excludes, "tools");
    boot();
    assert_found(FOUND_PLANTED, "");
    assert_found(FOUND_PROTECTED, ".git/hooks check tools/hooks tools/lint");
    for (size_t i = 0; i < scan.findings.count; i++)
        if (text_after(scan.findings.items[i].path, "tools/"))
            ck_assert(!finding_needs_cover(&scan.findings, i));
}

TEST(an_empty_hooks_path_names_no_directory)
{
    make_project("git init -q --template= inner; git config -f ../.gitconfig core.hooksPath ''");
    layout.home = text_copy(unit_dir());
    assert_found(FOUND_PROTECTED, ".git/hooks");
}

TEST(a_submodule_is_judged_in_a_directory_that_has_come_to_be_hidden)
{
    make_project("git commit -qm first --allow-empty; git clone -q . .env.old; "
                 "git -C .env.old config alias.x y; git update-index --add .env.old");
    boot();
    shell("git clone -q . .env.new; git -C .env.new config alias.x y; "
          "git update-index --add .env.new");
    assert_found(FOUND_PLANTED, ".env.new/.git/config");
}

TEST(a_linked_settings_directory_is_protected)
{
    make_project("mkdir editor; ln -s editor .vscode");
    assert_found(FOUND_PROTECTED, ".git/hooks .vscode editor");
}

TEST(what_is_new_in_a_git_directory_is_planted)
{
    make_project("rmdir .git/hooks; git commit -qm first --allow-empty");
    boot();

    shell("git worktree add -q ../honest; git worktree add -q ../forged; git init -q inner; "
          "mkdir .git/hooks; touch .git/config.worktree HEAD; echo ../.. > .git/commondir; "
          "echo ../../../evil > .git/worktrees/forged/commondir");
    assert_found(FOUND_PLANTED, ".git/commondir .git/config.worktree .git/hooks "
                                ".git/worktrees/forged/commondir HEAD");
    assert_found(FOUND_GIT_DIR, ".git inner/.git");
}

TEST(a_new_repository_may_lead_nowhere_that_is_not_searched)
{
    make_project(
        "git commit -qm first --allow-empty; mkdir .git/modules; ln -s x .git/modules/old");
    boot();

    shell(
        "for name in honest include moved index node_modules/split; do git clone -q . $name; done;"
        "git -C include config include.path x; git -C moved config core.worktree ../../..;"
        "ln -sf ../../x index/.git/index; git -C node_modules/split config alias.x y;"
        "git update-index --split-index --add node_modules/split; ln -s ../../x .git/modules/new;"
        "git clone -q . 'a/node_modules/é\t\"'; git update-index --add a/node_modules/*;"
        "(cd a/node_modules/*; touch .git/hooks/x);"
        "mkdir link detour; ln -s ../honest/.git link/.git;"
        "echo gitdir: x/../../.git/modules/y > detour/.git");
    assert_found(FOUND_PLANTED, ".git/modules/new a/node_modules/é\t\"/.git/hooks/x "
                                "detour/.git include/.git/config index/.git/index "
                                "link/.git moved/.git/config node_modules/split/.git/config");
}

TEST(a_submodule_is_found_below_a_decoy)
{
    make_project("mkdir -p .git/modules/libs/one/refs; cd .git/modules/libs; "
                 "touch HEAD one/HEAD one/config one/refs/config");
    assert_found(FOUND_CONFIG, ".git/config .git/modules/libs/one/config");
}

TEST(a_scan_runs_nothing_that_the_repository_names)
{
    make_project(
        "touch .env; echo x > .env.test; git add .env.test; mkdir build; "
        "echo '* filter=x' > .gitattributes; git config filter.x.clean \"touch $PWD/ran\"; "
        "git config core.fsmonitor \"touch $PWD/ran\"")
        ->was_shared = true;
    assert_found(FOUND_HIDDEN, ".env");
    shell("test ! -e ran");
}

static char *find_outer_git(const char *name)
{
    AUTO_FREE char *root = path_join(unit_dir(), name);
    return outer_git_find(root, layout.git, layout.scratch_dir, &error);
}

TEST(an_outer_git_directory_must_name_the_project)
{
    make_project("git commit -qm first --allow-empty; git worktree add -q ../linked; "
                 "mkdir ../copy ../plain; cp ../linked/.git ../copy; "
                 "echo 'gitdir: ../app/.git' > ../plain/.git");
    AUTO_FREE char *found = find_outer_git("linked");
    ck_assert_str_eq(path_within(found, unit_dir()), "app/.git");
    ASSERT_FAILS(find_outer_git("copy"), error, ERROR_REFUSED, "does not name it in turn");
    ASSERT_FAILS(find_outer_git("plain"), error, ERROR_REFUSED, "does not name it in turn");
    ASSERT_FAILS(find_outer_git("app"), error, ERROR_NOT_FOUND, "its own git directory");
}

TEST(a_project_cannot_pose_as_a_worktree_of_its_grandparent)
{
    make_project("mkdir -p worktrees/x objects; touch HEAD; cd worktrees/x; "
                 "echo 'gitdir: .' > .git; echo $PWD/.git > gitdir");
    ASSERT_FAILS(find_outer_git("app/worktrees/x"), error, ERROR_REFUSED, "inside its own git");
}
