#include "daemon/lib/vm_assets.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "daemon/lib/contract/guest.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MEMBER_MAX (64 * MIB)

enum {
    PAGE_BYTES = 4096,
    CPIO_ALIGNMENT = 4,
    CONSOLE_MAJOR = 5,
    CONSOLE_MINOR = 1,
};

char *assets_find_kernel(const char *dir, struct error *error)
{
    static const char *const names[] = {"vmlinux", "bzImage", "Image"};

    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        AUTO_FREE char *path = path_join(dir, names[i]);

        if (access(path, F_OK) == 0)
            return STEAL(path);
    }
    error_set(error, ERROR_INVALID,
              "%s holds no kernel named vmlinux, bzImage or Image; without BRIG_BOOT_ASSETS, brig "
              "assembles one",
              dir);
    return NULL;
}

static void pad(struct buffer *member)
{
    while (member->length % CPIO_ALIGNMENT != 0)
        buffer_add_char(member, '\0');
}

/* One member of a "newc" archive. `source` is the file with its contents, if it has any. */
static bool write_member(int fd, const char *name, mode_t mode, const char *source,
                         struct error *error)
{
    AUTO_BUFFER struct buffer contents = {0};
    AUTO_BUFFER struct buffer head = {0};
    bool is_console = S_ISCHR(mode);

    if (source && !file_read(source, MEMBER_MAX, &contents, error))
        return false;

    /* Inode, mode, owner, group, links, time, size, device, own device, name's size, checksum. */
    buffer_printf(&head, "070701%08x%08x%08x%08x%08x%08x%08zx%08x%08x%08x%08x%08zx%08x", 0, mode, 0,
                  0, 1, 0, contents.length, 0, 0, is_console ? CONSOLE_MAJOR : 0,
                  is_console ? CONSOLE_MINOR : 0, strlen(name) + 1, 0);
    buffer_add(&head, name, strlen(name) + 1);
    pad(&head);
    pad(&contents);
    return fd_write_all(fd, head.data, head.length, error) &&
           fd_write_all(fd, contents.data, contents.length, error);
}

static bool write_modules(int fd, const char *dir, const char *group, struct error *error)
{
    AUTO_STRLIST struct strlist modules = {0};
    AUTO_FREE char *module_dir = path_join(dir, group);

    if (!file_list(AT_FDCWD, module_dir, &modules, error) && !error_forgive(error, ERROR_NOT_FOUND))
        return false;
    if (!write_member(fd, group, S_IFDIR | 0755, NULL, error))
        return false;
    for (size_t i = 0; i < modules.count; i++) {
        AUTO_FREE char *name = path_join(group, modules.items[i]);
        AUTO_FREE char *source = path_join(dir, name);

        if (!write_member(fd, name, S_IFREG | 0644, source, error))
            return false;
    }
    return true;
}

/* QEMU starts the initrd on the highest page from which it ends below the last byte of memory. So
 * unless it is whole pages, it runs into the last one, where SeaBIOS keeps the ACPI tables. */
static bool pad_to_pages(int fd, struct error *error)
{
    off_t size = lseek(fd, 0, SEEK_CUR);

    return (size >= 0 && ftruncate(fd, (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES) == 0) ||
           error_errno(error, "cannot finish the initrd");
}

bool assets_write_initrd(const char *dir, const char *program, bool docker, int fd,
                         struct error *error)
{
    return write_member(fd, "init", S_IFREG | 0755, program, error) &&
           write_member(fd, "dev", S_IFDIR | 0755, NULL, error) &&
           write_member(fd, "dev/console", S_IFCHR | 0600, NULL, error) &&
           write_modules(fd, dir, GUEST_MODULE_DIR, error) &&
           (!docker || write_modules(fd, dir, GUEST_DOCKER_MODULE_DIR, error)) &&
           write_member(fd, "TRAILER!!!", 0, NULL, error) && pad_to_pages(fd, error);
}
