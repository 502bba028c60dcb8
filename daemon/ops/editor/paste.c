#include "daemon/ops/editor/paste.h"

#include "common/child.h"
#include "common/digest.h"
#include "common/env.h"
#include "common/program.h"
#include "common/text.h"

#include <unistd.h>

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

enum {
    CLIPBOARD_TIMEOUT_MS = 10 * 1000,
    WRITE_TIMEOUT_MS = 60 * 1000
};

static const struct clipboard {
    const char *variable; /* the desktop has this variable, or else this file */
    const char *file;
    const char *package;
    const char *read_image;
    const char *write_text;
} clipboards[] = {
    {NULL, "/usr/bin/pbcopy", "pngpaste", "pngpaste -", "pbcopy"},
    {"WAYLAND_DISPLAY", NULL, "wl-clipboard", "wl-paste --type image/png",
     "wl-copy --type text/plain"},
    {"DISPLAY", NULL, "xclip", "xclip -selection clipboard -target image/png -out",
     "xclip -selection clipboard -in"},
};

static const char *const desktop_variables[] = {
    "DISPLAY", "HOME", "LANG", "PATH", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", NULL,
};

static const struct clipboard *find_clipboard(const struct strlist *env, struct error *error)
{
    for (const struct clipboard *row = clipboards; row < clipboards + ARRAY_COUNT(clipboards);
         row++)
        if (row->variable ? env_get(env, row->variable) != NULL : access(row->file, X_OK) == 0)
            return row;
    error_set(error, ERROR_UNAVAILABLE,
              "there is no clipboard, since neither WAYLAND_DISPLAY nor DISPLAY is set");
    return NULL;
}

static bool run_tool(const struct clipboard *clipboard, const char *line,
                     const struct strlist *caller_env, const struct buffer *input,
                     struct buffer *output, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " ");
    char *program = program_find(words.items[0], clipboard->package, caller_env, error);
    if (!program)
        return false;
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    strlist_take(&argv, program);
    strlist_add_array(&argv, (const char *const *)words.items + 1);
    env_copy(&env, caller_env, desktop_variables);
    const struct child_spec spec = {&argv, &env, .timeout_ms = CLIPBOARD_TIMEOUT_MS,
                                    .input = input};
    return child_check(&spec, output, error);
}

static bool write_in_guest(const struct sandbox *sandbox, const char *path,
                           const struct buffer *image, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", "cat >\"$1\"", "sh", path);
    const struct command command = {&argv, &(struct strlist){0}, &(struct strlist){0}, "/"};
    const struct child_spec how = {
        .timeout_ms = WRITE_TIMEOUT_MS, .input = image, .output_max = KIB};
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!driver_run(&sandbox->handle, &sandbox->plan, &command, &how, &result, error))
        return false;
    return result.status == 0 || error_set(error, ERROR_FAILED, "cannot write %s in %s: %s", path,
                                           sandbox->name, buffer_text(&result.err));
}

char *paste_image(const struct sandbox *sandbox, struct error *error)
{
    const struct strlist *env = &sandbox->call->request->env;
    const struct clipboard *clipboard = find_clipboard(env, error);
    AUTO_BUFFER struct buffer image = {0};
    if (!clipboard)
        return NULL;
    if (!run_tool(clipboard, clipboard->read_image, env, NULL, &image, error)) {
        error_wrap(error, "cannot get an image from the clipboard");
        return NULL;
    }
    /* Some owners answer every request with their text, which might be a password. */
    if (!text_after(buffer_text(&image), PNG_SIGNATURE)) {
        error_set(error, ERROR_NOT_FOUND, "the clipboard holds no image; copy one first");
        return NULL;
    }

    AUTO_FREE char *unique = digest_random_hex(4);
    AUTO_FREE char *path = text_printf("/tmp/pasted-%s.png", unique);
    AUTO_BUFFER struct buffer link = {0};
    buffer_printf(&link, "![image](%s)", path);
    bool pasted = write_in_guest(sandbox, path, &image, error) &&
                  run_tool(clipboard, clipboard->write_text, env, &link, NULL, error);
    return pasted ? STEAL(path) : NULL;
}
