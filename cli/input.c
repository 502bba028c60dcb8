#include "cli/input.h"

#include "common/fd.h"
#include "common/text.h"

#include <fcntl.h>
#include <unistd.h>

const char *input_name(const char *path)
{
    return text_equal(path, "-") ? "standard input" : path;
}

bool input_read(const char *path, size_t limit, struct buffer *text, struct error *error)
{
    AUTO_CLOSE int fd = text_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_errno(error, "cannot read %s", input_name(path));
    return fd_read_all(fd, limit, text, error) || error_wrap(error, "%s", input_name(path));
}
