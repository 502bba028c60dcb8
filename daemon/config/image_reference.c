#include "daemon/config/image_reference.h"

#include "common/digest.h"
#include "common/path.h"
#include "common/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DEFAULT_HOST "docker.io"

enum {
    REPOSITORY_LENGTH_MAX = 255,
    TAG_LENGTH_MAX = 128,
    LOOPBACK_NETWORK = 127,
};

static const struct file_form {
    const char *transport;
    enum reference_kind kind;
} file_forms[] = {
    {"oci:", REFERENCE_OCI_DIR},
    {"oci-archive:", REFERENCE_ARCHIVE},
    {"docker-archive:", REFERENCE_ARCHIVE},
    {"rootfs:", REFERENCE_ROOTFS},
};

void reference_clear(struct reference *reference)
{
    free(reference->name);
    free(reference->repository);
    free(reference->digest);
    free(reference->path);
    free(reference->selector);
    *reference = (struct reference){0};
}

/* Whether it is not empty and has only these characters. */
static bool made_of(const char *text, const char *characters)
{
    return *text && text[strspn(text, characters)] == '\0';
}

bool reference_is_digest(const char *text)
{
    const char *hex = text ? text_after(text, "sha256:") : NULL;
    return hex && strlen(hex) == DIGEST_HEX_LENGTH && made_of(hex, DIGITS "abcdef");
}

bool reference_is_under(const struct reference *reference, const char *prefix)
{
    if (!reference->repository || !prefix)
        return false;
    size_t length = strlen(prefix) - text_ends_with(prefix, "/");
    return strncasecmp(reference->repository, prefix, length) == 0 &&
           (reference->repository[length] == '/' || reference->repository[length] == '\0');
}

/* A colon ends the path, unless it is in the name of a directory on the way there. */
static size_t path_length(const char *text)
{
    size_t length = strcspn(text, ":");
    while (text[0] == '/' && text[length]) {
        size_t end = length + strcspn(text + length, "/");
        AUTO_FREE char *dir = text_slice(text, end + 1);
        if (!text[end] || access(dir, F_OK) < 0)
            break;
        length = end + strcspn(text + end, ":");
    }
    return length;
}

static bool parse_file(struct reference *reference, const struct file_form *form, const char *rest,
                       const char *cwd, const char *home, struct error *error)
{
    size_t length = form->kind == REFERENCE_ROOTFS ? strlen(rest) : path_length(rest);
    if (length == 0)
        return error_set(error, ERROR_INVALID, "a path must follow \"%s\"", form->transport);
    AUTO_FREE char *path = text_slice(rest, length);
    reference->kind = form->kind;
    reference->transport = form->transport;
    reference->selector = text_copy(rest + length);
    reference->path = path_resolve(path, cwd, home, error);
    if (!reference->path)
        return false;
    reference->name = text_printf("%s%s%s", form->transport, reference->path, reference->selector);
    return true;
}

/* Ends `text` at `at`, and returns what followed; NULL when `at` is. */
static char *cut(char *at)
{
    if (at)
        *at++ = '\0';
    return at;
}

static bool is_loopback(const char *host)
{
    AUTO_FREE char *name = text_slice(host, strcspn(host, ":"));
    unsigned char address[4];
    return text_equal(name, "localhost") ||
           (inet_pton(AF_INET, name, address) == 1 && address[0] == LOOPBACK_NETWORK);
}

/* As Docker has it, the first part is a host only if it could not be anything else. */
static bool parse_repository(struct reference *reference, char *text, struct error *error)
{
    const char *host = DEFAULT_HOST;
    char *path = text;
    size_t first = strcspn(text, "/");
    if (text[first] && (strcspn(text, ".:") < first || text_after(text, "localhost/"))) {
        path = cut(text + first);
        for (char *c = text; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        host = text_equal(text, "index." DEFAULT_HOST) ? DEFAULT_HOST : text;
    }

    if (!isalnum((unsigned char)host[0]) || !made_of(host, LOWER DIGITS ".-:"))
        return error_set(error, ERROR_INVALID, "\"%s\" is not a host name", host);
    if (!isalnum((unsigned char)path[0]) || !made_of(path, LOWER DIGITS "._-/") ||
        !path_is_plain(path))
        return error_set(error, ERROR_INVALID, "a repository's name has only a-z 0-9 . _ - and /");

    bool official = text_equal(host, DEFAULT_HOST) && !strchr(path, '/');
    reference->repository = text_printf("%s/%s%s", host, official ? "library/" : "", path);
    reference->on_loopback = is_loopback(host);
    return strlen(reference->repository) <= REPOSITORY_LENGTH_MAX ||
           error_set(error, ERROR_INVALID, "its name is over %d bytes", REPOSITORY_LENGTH_MAX);
}

static bool parse_registry(struct reference *reference, const char *text, struct error *error)
{
    const char *bare = text_after(text, "docker://");
    AUTO_FREE char *copy = text_copy(bare ? bare : text);
    const char *digest = cut(strchr(copy, '@'));
    char *last = strrchr(copy, '/');
    const char *tag = cut(strchr(last ? last : copy, ':'));

    if (digest && !reference_is_digest(digest))
        return error_set(error, ERROR_INVALID, "a digest is sha256: and 64 hexadecimal digits");
    if (tag && (!made_of(tag, LOWER UPPER DIGITS "._-") || strlen(tag) > TAG_LENGTH_MAX))
        return error_set(error, ERROR_INVALID, "a tag has up to %d letters, digits, . _ or -",
                         TAG_LENGTH_MAX);
    if (!parse_repository(reference, copy, error))
        return false;

    reference->digest = text_copy(digest);
    reference->name = digest ? text_printf("%s@%s", reference->repository, digest)
                             : text_printf("%s:%s", reference->repository, tag ? tag : "latest");
    return true;
}

bool reference_parse(struct reference *reference, const char *text, const char *cwd,
                     const char *home, struct error *error)
{
    *reference = (struct reference){0};
    for (size_t i = 0; i < ARRAY_COUNT(file_forms); i++) {
        const char *rest = text_after(text, file_forms[i].transport);
        if (rest)
            return parse_file(reference, &file_forms[i], rest, cwd, home, error) ||
                   error_wrap(error, "image \"%s\"", text);
    }
    return parse_registry(reference, text, error) ||
           error_set(error, ERROR_INVALID,
                     "image \"%s\": %s; for a file, write oci:DIR[:TAG], oci-archive:FILE, "
                     "docker-archive:FILE or rootfs:TAR",
                     text, error->message);
}
