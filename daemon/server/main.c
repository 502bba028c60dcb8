/* brigd: owns the sandboxes, and speaks line-delimited JSON on a unix socket. */
#include "common/env.h"
#include "common/fd.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/sandbox/live.h"
#include "daemon/server/background.h"
#include "daemon/server/drivers.h"
#include "daemon/server/schema.h"
#include "daemon/server/server.h"
#include "daemon/server/state_lock.h"

#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    DESCRIPTORS_WANTED = 10 * CONNECTIONS_MAX
};

static const char usage[] =
    "Usage: brigd [--socket PATH] [--background]\n"
    "\n"
    "Runs brig's daemon in the foreground. brig starts one by itself when it needs to.\n"
    "\n"
    "  --socket PATH  listen here, in place of BRIG_SOCKET\n"
    "  --background   return once the daemon listens, and leave it running\n"
    "  --schema       print the protocol's JSON Schema\n"
    "  --version      print the version\n";

struct options {
    const char *socket;
    bool background;
};

static void print_schema(void)
{
    AUTO_JSON struct json *schema = schema_new();
    AUTO_BUFFER struct buffer text = {0};
    json_write_pretty(schema, &text);
    fputs(text.data, stdout);
}

/* False when there is nothing more to do, with `status` to exit with. */
static bool parse_options(int argc, char **argv, struct options *options, int *status)
{
    static const struct option known[] = {
        {"socket", required_argument, NULL, 's'}, {"background", no_argument, NULL, 'b'},
        {"schema", no_argument, NULL, 'S'},       {"version", no_argument, NULL, 'V'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    int option;
    while ((option = getopt_long(argc, argv, "h", known, NULL)) == 's' || option == 'b') {
        if (option == 's')
            options->socket = optarg;
        else
            options->background = true;
    }
    if (option == -1 && optind == argc)
        return true;

    *status = option == 'S' || option == 'V' || option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
    if (option == 'S')
        print_schema();
    else if (option == 'V')
        puts("brigd " BRIG_VERSION);
    else
        fputs(usage, option == 'h' ? stdout : stderr);
    return false;
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < DESCRIPTORS_WANTED) {
        files.rlim_cur = files.rlim_max < DESCRIPTORS_WANTED ? files.rlim_max : DESCRIPTORS_WANTED;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Once there are threads, growing the table of descriptors stalls them all for milliseconds. */
    AUTO_CLOSE int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, CONNECTIONS_MAX - 1);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if ignored by inheritance, no child's status could be read */
    umask(022);
}

static bool locate(const struct options *options, struct locations *locations, struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    AUTO_FREE char *cwd = getcwd(NULL, 0);
    env_add_own(&env);
    if (options->socket)
        env_set(&env, "BRIG_SOCKET", options->socket);
    return locations_init(locations, &env, cwd, error) &&
           (chdir("/") == 0 || error_errno(error, "cannot leave the current directory"));
}

static bool serve(const struct options *options, struct error *error)
{
    struct server server;
    struct services services = {.drivers = platform_drivers, .builder = platform_builder};
    int lock_fd = -1;
    int ready_fd = -1;
    if (!locate(options, &services.locations, error) ||
        (options->background && (ready_fd = background_start(error)) < 0))
        return false;
    program_set_state_dir(services.locations.state_dir);

    int listener_fd = state_lock_take(&services.locations, &lock_fd, error);
    if (listener_fd < 0 || !server_init(&server, &services, listener_fd, lock_fd, error) ||
        !services_start(&services, error))
        return false;

    const struct request own = {.env = server.bare_env};
    live_settle_all(&(struct call){&own, &services.locations, .services = &services});

    if (options->background)
        background_ready(ready_fd, services.locations.state_dir);

    if (!server_run(&server)) {
        fputs("brigd: stopped with requests still running\n", stderr);
        _exit(EXIT_SUCCESS);
    }
    services_clear(&services);
    server_clear(&server);
    return true;
}

int main(int argc, char **argv)
{
    int status;
    struct options options = {0};
    fd_fill_standard();
    if (!parse_options(argc, argv, &options, &status))
        return status;
    prepare_process();

    AUTO_ERROR struct error error = {0};
    if (serve(&options, &error))
        return EXIT_SUCCESS;
    AUTO_FREE char *message = text_printable(error.message);
    fprintf(stderr, "brigd: %s\n", message);
    return EXIT_FAILURE;
}
