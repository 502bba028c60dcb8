#include "common/confined.h"
#include "common/dir.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/program.h"
#include "common/socket.h"
#include "common/text.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

TEST(nothing_confined_follows_a_link)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    unit_write("outside/file", "kept");
    unit_write("root/own", "own");
    ck_assert(symlink("../outside", "root/dir") == 0 &&
              symlink("../outside/file", "root/file") == 0);
    AUTO_CLOSE int root = open("root", O_RDONLY | O_CLOEXEC);

    ASSERT_FAILS(confined_read(root, "dir/file", KIB, &text, &error), error, ERROR_REFUSED,
                 "dir is a symbolic link");
    ASSERT_FAILS(confined_read(root, "file", KIB, &text, &error), error, ERROR_REFUSED, "file is");
    ASSERT_FAILS(confined_read(root, "../outside/file", KIB, &text, &error), error, ERROR_REFUSED,
                 "plain");
    ASSERT_FAILS(confined_replace(root, "file", &text, 0600, &error), error, ERROR_REFUSED, "link");
    ASSERT_FAILS(confined_replace(root, "dir/new/x", &text, 0600, &error), error, ERROR_REFUSED,
                 "link");
    ASSERT_OK(file_read("outside/file", KIB, &text, &error), error);
    ck_assert_str_eq(text.data, "kept");
    ck_assert(access("outside/new", F_OK) < 0);
}

TEST(a_directory_is_read_without_its_dots)
{
    unit_write("dir/..file", "");
    ck_assert(symlink("dir", "link") == 0);
    ck_assert_ptr_null(dir_open(AT_FDCWD, "link", O_NOFOLLOW));

    AUTO_DIR DIR *dir = dir_open(AT_FDCWD, "link", 0);
    const struct dirent *entry = dir_next(dir);
    ck_assert_str_eq(entry->d_name, "..file");
    errno = EIO;
    ck_assert(!dir_next(dir) && errno == 0);
}

TEST(a_fifo_is_refused_without_a_wait)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    ck_assert(mkfifo("pipe", 0600) == 0);
    ASSERT_FAILS(confined_read(AT_FDCWD, "pipe", KIB, &text, &error), error, ERROR_REFUSED, "FIFO");
    ASSERT_FAILS(confined_open(AT_FDCWD, "pipe", O_WRONLY, 0, &error) >= 0, error, ERROR_REFUSED,
                 "FIFO");
}

TEST(a_read_stops_at_its_limit)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    unit_write("file", "12345");
    ASSERT_OK(file_read("file", 5, &text, &error), error);
    ASSERT_FAILS(file_read("file", 4, &text, &error), error, ERROR_LIMIT, "4 bytes");
    ASSERT_FAILS(file_read("/dev/zero", MIB, &text, &error), error, ERROR_LIMIT, "/dev/zero");
}

TEST(removing_a_tree_leaves_what_it_links_to)
{
    AUTO_ERROR struct error error = {0};
    unit_write("outside/file", "kept");
    unit_write("tree/locked/file", "");
    ck_assert(symlink("../outside", "tree/link") == 0 && chmod("tree/locked", 0500) == 0);
    ASSERT_OK(file_remove_tree(AT_FDCWD, "tree", &error), error);
    ck_assert(access("tree", F_OK) < 0 && access("outside/file", F_OK) == 0);
}

TEST(a_tree_past_the_depth_limit_is_refused)
{
    AUTO_ERROR struct error error = {0};
    for (int depth = 0; depth < 600; depth++)
        ck_assert(mkdir("d", 0700) == 0 && chdir("d") == 0);
    ck_assert(chdir(unit_dir()) == 0);
    ASSERT_FAILS(file_remove_tree(AT_FDCWD, "d", &error), error, ERROR_LIMIT, "deep");

    AUTO_BUFFER struct buffer lower_half = {0};
    for (int depth = 0; depth < 300; depth++)
        buffer_add_text(&lower_half, depth ? "/d" : "d");
    ASSERT_OK(file_remove_tree(AT_FDCWD, lower_half.data, &error), error);
}

TEST(paths_resolve_as_far_as_they_exist)
{
    static const char *const cases[][2] = {
        {"link/new/deeper/", "real/new/deeper"},
        {"~/link", "real"},
        {"absent/../link/./x", "real/x"},
    };
    AUTO_ERROR struct error error = {0};
    ck_assert(mkdir("real", 0700) == 0 && symlink("real", "link") == 0);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_FREE char *path = path_resolve(cases[i][0], unit_dir(), unit_dir(), &error);
        ASSERT_OK(path, error);
        ck_assert_str_eq(path_within(path, unit_dir()), cases[i][1]);
    }
    ASSERT_FAILS(path_resolve("x", NULL, NULL, &error), error, ERROR_INVALID, "absolute");
}

TEST(a_sibling_is_not_within)
{
    ck_assert_ptr_null(path_within("/home/user2", "/home/user"));
    ck_assert_str_eq(path_within("/home/user", "/home/user"), "");
    ck_assert_str_eq(path_within("/home", "/"), "home");
}

TEST(no_program_is_found_in_the_current_directory)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};
    strlist_add(&env, "PATH=.::");
    unit_write("planted", "#!/bin/sh\n");
    ck_assert(chmod("planted", 0755) == 0);
    ASSERT_FAILS(program_find("planted", "its", &env, &error), error, ERROR_UNAVAILABLE,
                 "install the its package");
}

TEST(a_socket_may_have_a_long_path)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *dir = text_printf("%s/%0200d", unit_dir(), 0);
    AUTO_FREE char *path = path_join(dir, "socket");
    ASSERT_FAILS(socket_connect(path, &error) >= 0, error, ERROR_UNAVAILABLE, dir);
    ck_assert(mkdir(dir, 0700) == 0);
    AUTO_CLOSE int listener = socket_listen(path, &error);
    ASSERT_OK(listener >= 0, error);
    AUTO_CLOSE int client = socket_connect(path, &error);
    ASSERT_OK(client >= 0, error);

    struct stat status;
    ck_assert(stat(path, &status) == 0 && status.st_mode == (S_IFSOCK | 0600));
    ck_assert(socket_peer_is_self(client));
}
