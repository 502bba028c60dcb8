/* The login keychain, by way of Apple's `security` program. The keychain trusts the program that
 * made an item, and that one stays the same when brig is upgraded.
 *
 * `security` takes a value only as an argument or on a line of its own input, and cuts such a line
 * at 4 KiB. So a secret is written in hexadecimal, in as many items as that needs. The first has
 * the secret's name as its account, and holds "brig1:GENERATION:COUNT:HEX". It is written last, so
 * a reader gets the whole of the old secret or the whole of the new one. */
#include "common/child.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/env.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/secret/store.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SERVICE "sh.brig.secret"
#define PART_SERVICE SERVICE ".part"
#define FORMAT "brig1"

enum {
    PART_LENGTH = 3600,
    PARTS_MAX = 64,
    GENERATION_BYTES = 8,
    DIALOG_TIMEOUT_MS = 60 * 1000, /* macOS asks before it gives out another program's item */
};

#define LOCKED "the login keychain is locked; run `security unlock-keychain`"
#define DENIED "access to the login keychain was denied; try again and allow it"
#define ABSENT "there is no login keychain in this session; BRIG_SECRET_STORE=file does without one"

/* Its exit status is the low byte of an OSStatus. */
static const struct {
    int status;
    enum error_code code;
    const char *message;
} failures[] = {
    {44, ERROR_NOT_FOUND, "the login keychain has no such item"}, /* errSecItemNotFound */
    {36, ERROR_REFUSED, LOCKED},                                  /* errSecInteractionNotAllowed */
    {51, ERROR_REFUSED, DENIED},                                  /* errSecAuthFailed */
    {128, ERROR_REFUSED, DENIED},                                 /* errSecUserCanceled */
    {37, ERROR_UNAVAILABLE, ABSENT},                              /* errSecNoDefaultKeychain */
    {50, ERROR_UNAVAILABLE, ABSENT},                              /* errSecNoSuchKeychain */
    {53, ERROR_UNAVAILABLE, ABSENT},                              /* errSecNotAvailable */
};

/* The parts of a secret's first item. */
struct head {
    struct strlist fields; /* the format, the generation, the count and the first part */
    int64_t count;
};

enum {
    HEAD_FORMAT,
    HEAD_GENERATION,
    HEAD_COUNT,
    HEAD_PART,
    HEAD_FIELDS
};

static void head_clear(struct head *head)
{
    strlist_clear(&head->fields);
}

/* `how` gives the input, the line reader and the timeout. What it printed is never quoted. */
static bool run_security(const struct strlist *caller, const char *const *words,
                         struct child_spec how, struct error *error)
{
    char *program = program_find("security", "macOS", caller, error);
    if (!program)
        return false;
    AUTO_STRLIST struct strlist argv = {0};
    strlist_take(&argv, program);
    strlist_add_array(&argv, words);
    AUTO_STRLIST struct strlist env = {0};
    env_copy(&env, caller, (const char *const[]){"HOME", "USER", NULL});
    how.argv = &argv;
    how.env = &env;
    how.timeout_ms = how.timeout_ms ? how.timeout_ms : STORE_TIMEOUT_MS;

    CLEANUP(child_result_clear) struct child_result result = {0};
    bool ran = child_run(&how, &result, error);
    buffer_wipe(&result.err);
    if (!ran)
        return error_wrap(error,
                          "the login keychain does not answer, and may be asking to be unlocked");
    for (size_t i = 0; i < ARRAY_COUNT(failures); i++) {
        if (failures[i].status == result.status)
            return error_set(error, failures[i].code, "%s", failures[i].message);
    }
    return result.status == 0 ||
           error_set(error, ERROR_FAILED, "`security` failed with status %d; see Keychain Access",
                     result.status);
}

/* Appends bytes up to the first character that is not a pair of digits, and gives the rest. */
static const char *add_unhexed(struct buffer *out, const char *hex)
{
    for (; isxdigit((unsigned char)hex[0]) && isxdigit((unsigned char)hex[1]); hex += 2)
        buffer_add_char(out, (char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16));
    return hex;
}

static void keep_password(void *context, const char *line)
{
    const char *shown = text_after(line, "password: ");
    if (shown)
        buffer_add_text(context, shown);
}

/* With -w, a value that is not printable comes in hexadecimal and with no sign of it. With -g, it
 * is either "TEXT" or 0xHEX and a space. */
static bool read_item(const struct strlist *env, const char *service, const char *account,
                      int64_t timeout_ms, struct buffer *value, struct error *error)
{
    AUTO_SECRET struct buffer shown = {0};
    const char *const words[] = {
        "find-generic-password", "-g", "-s", service, account ? "-a" : NULL, account, NULL,
    };
    struct child_spec how = {.on_line = keep_password, .context = &shown, .timeout_ms = timeout_ms};
    if (!run_security(env, words, how, error))
        return false;

    const char *text = buffer_text(&shown);
    if (shown.length >= 2 && text[0] == '"' && text[shown.length - 1] == '"') {
        buffer_add(value, text + 1, shown.length - 2);
        return true;
    }
    return (text_after(text, "0x") && *add_unhexed(value, text + 2) == ' ') ||
           error_set(error, ERROR_INVALID, "the keychain's item for %s is empty or too long",
                     service);
}

/* Every word here is a checked name or hexadecimal, so none needs quoting. */
static bool write_item(const struct store *store, const char *service, const char *account,
                       const char *prefix, const char *hex, struct error *error)
{
    AUTO_SECRET struct buffer line = {0};
    buffer_printf(&line, "add-generic-password -U -s %s -a %s -w %s%.*s\n", service, account,
                  prefix, PART_LENGTH, hex);
    return run_security(store->env, (const char *const[]){"-i", NULL},
                        (struct child_spec){.input = &line}, error);
}

static bool delete_item(const struct store *store, const char *service, const char *account,
                        struct error *error)
{
    const char *const words[] = {"delete-generic-password", "-s", service, "-a", account, NULL};
    return run_security(store->env, words, (struct child_spec){0}, error);
}

static bool refuse_format(const char *name, struct error *error)
{
    return error_set(
        error, ERROR_INVALID,
        "the keychain's item for the secret %s is damaged or is another version's; run "
        "`security delete-generic-password -s " SERVICE " -a %s` and store it again",
        name, name);
}

static bool read_head(const struct store *store, const char *name, struct head *head,
                      struct error *error)
{
    AUTO_SECRET struct buffer text = {0};
    if (!read_item(store->env, SERVICE, name, 0, &text, error))
        return false;
    strlist_split(&head->fields, buffer_text(&text), ":");
    char **fields = head->fields.items;
    return (head->fields.count == HEAD_FIELDS && text_equal(fields[HEAD_FORMAT], FORMAT) &&
            text_to_int(fields[HEAD_COUNT], 1, PARTS_MAX, &head->count)) ||
           refuse_format(name, error);
}

static char *part_account(const char *name, const char *generation, int64_t index)
{
    return text_printf("%s.%s.%d", name, generation, (int)index);
}

/* A part that stays behind is of no use without its head, so a failure here is not the caller's. */
static void delete_parts(const struct store *store, const char *name, const char *generation,
                         int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        AUTO_ERROR struct error ignored = {0};
        AUTO_FREE char *account = part_account(name, generation, i);
        if (!delete_item(store, PART_SERVICE, account, &ignored) && ignored.code != ERROR_NOT_FOUND)
            return;
    }
}

/* The bytes are a line of JSON that describes the secret, and then its value. */
static bool read_secret(const struct store *store, const char *name, struct secret_list *found,
                        struct error *error)
{
    CLEANUP(head_clear) struct head head = {0};
    if (!read_head(store, name, &head, error))
        return error_forgive(error, ERROR_NOT_FOUND);
    AUTO_SECRET struct buffer hex = {0};
    buffer_add_text(&hex, head.fields.items[HEAD_PART]);
    for (int64_t i = 1; i < head.count; i++) {
        AUTO_FREE char *account = part_account(name, head.fields.items[HEAD_GENERATION], i);
        if (!read_item(store->env, PART_SERVICE, account, 0, &hex, error))
            return error->code == ERROR_NOT_FOUND ? refuse_format(name, error) : false;
    }

    AUTO_SECRET struct buffer bytes = {0};
    const char *rest = add_unhexed(&bytes, hex.data);
    size_t line_length = strcspn(buffer_text(&bytes), "\n");
    AUTO_JSON struct json *details = json_parse(buffer_text(&bytes), line_length, error);
    if (*rest || line_length == bytes.length || !text_equal(json_get_string(details, "name"), name))
        return refuse_format(name, error);
    struct secret *secret = secret_list_push(found);
    secret_from_json(secret, details);
    buffer_add(&secret->value, bytes.data + line_length + 1, bytes.length - line_length - 1);
    return true;
}

static bool keychain_read(const struct store *store, const struct strlist *names,
                          struct secret_list *found, struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        if (!read_secret(store, names->items[i], found, error))
            return false;
    }
    return true;
}

struct listing {
    struct strlist names;
    char *account; /* of the item that is being read; "acct" comes before "svce" */
};

static void read_dump_line(void *context, const char *line)
{
    struct listing *listing = context;
    const char *account = text_after(line, "    \"acct\"<blob>=\"");
    if (account || text_after(line, "keychain: ")) {
        free(listing->account);
        listing->account = account ? text_slice(account, strcspn(account, "\"")) : NULL;
    } else if (listing->account && text_equal(line, "    \"svce\"<blob>=\"" SERVICE "\"")) {
        strlist_add_unique(&listing->names, listing->account);
    }
}

static bool keychain_list(const struct store *store, struct secret_list *found, struct error *error)
{
    struct listing listing = {0};
    struct child_spec how = {.on_line = read_dump_line, .context = &listing};
    bool listed =
        run_security(store->env, (const char *const[]){"dump-keychain", NULL}, how, error);
    for (size_t i = 0; listed && i < listing.names.count; i++) {
        const char *name = listing.names.items[i];
        if (read_secret(store, name, found, error))
            continue;
        listed = error_forgive(error, ERROR_INVALID);
        *secret_list_push(found) =
            (struct secret){text_copy(name), .origin = text_copy("unreadable")};
    }
    for (size_t i = 0; i < found->count; i++)
        buffer_wipe(&found->items[i].value);
    strlist_clear(&listing.names);
    free(listing.account);
    return listed;
}

static void encode(const struct secret *secret, struct buffer *hex)
{
    struct secret described = *secret;
    described.value = (struct buffer){0};
    described.modified_ms = clock_wall_ms();
    AUTO_JSON struct json *details = secret_to_json(&described);
    AUTO_BUFFER struct buffer line = {0};
    json_write_line(details, &line);
    text_add_hex(hex, line.data, line.length);
    text_add_hex(hex, secret->value.data, secret->value.length);
}

static bool keychain_write(const struct store *store, const struct secret *secret,
                           struct error *error)
{
    const char *name = secret->name;
    CLEANUP(head_clear) struct head old = {0};
    if (!secret_check_name(name, error) ||
        (!read_head(store, name, &old, error) && !error_forgive(error, ERROR_NOT_FOUND) &&
         !error_forgive(error, ERROR_INVALID)))
        return false;

    AUTO_SECRET struct buffer hex = {0};
    encode(secret, &hex);
    int64_t count = (int64_t)(hex.length + PART_LENGTH - 1) / PART_LENGTH;
    if (count > PARTS_MAX)
        return error_set(error, ERROR_LIMIT, "the secret %s is too large for the keychain", name);
    AUTO_FREE char *generation = digest_random_hex(GENERATION_BYTES);
    for (int64_t i = 1; i < count; i++) {
        AUTO_FREE char *account = part_account(name, generation, i);
        if (!write_item(store, PART_SERVICE, account, "", hex.data + i * PART_LENGTH, error)) {
            delete_parts(store, name, generation, i);
            return false;
        }
    }

    /* A failure here may have come after the write, so both generations' parts are left alone. */
    AUTO_FREE char *prefix = text_printf(FORMAT ":%s:%d:", generation, (int)count);
    if (!write_item(store, SERVICE, name, prefix, hex.data, error))
        return false;
    if (old.count > 1)
        delete_parts(store, name, old.fields.items[HEAD_GENERATION], old.count);
    return true;
}

static bool keychain_remove(const struct store *store, const char *name, struct error *error)
{
    CLEANUP(head_clear) struct head head = {0};
    if ((!read_head(store, name, &head, error) && !error_forgive(error, ERROR_INVALID)) ||
        !delete_item(store, SERVICE, name, error))
        return false;
    if (head.count > 1)
        delete_parts(store, name, head.fields.items[HEAD_GENERATION], head.count);
    return true;
}

static char *keychain_describe(const struct store *store)
{
    (void)store;
    return text_copy("the login keychain");
}

const struct store_backend keyring_backend = {
    .describe = keychain_describe,
    .read = keychain_read,
    .list = keychain_list,
    .write = keychain_write,
    .remove = keychain_remove,
};

bool keyring_read_foreign(const struct strlist *env, const char *service, const char *account,
                          struct buffer *value, struct error *error)
{
    return read_item(env, service, account, DIALOG_TIMEOUT_MS, value, error);
}
