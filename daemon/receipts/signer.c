#include "daemon/receipts/signer.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>

#define CHOICE_FILE_MAX (32 * KIB)

void signer_init(struct signer *signer, const char *state_dir, const char *default_path)
{
    *signer = (struct signer){.choice_file = path_join(state_dir, "signer.json")};

    AUTO_ERROR struct error absent = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_JSON struct json *choice = NULL;
    if (file_read(signer->choice_file, CHOICE_FILE_MAX, &text, &absent))
        choice = json_parse(buffer_text(&text), text.length, &absent);

    const char *chosen = json_get_string(choice, "keyFile");
    signer->path = text_copy(chosen ? chosen : default_path);
    signer->expected = chosen || file_stamp_of(default_path).inode != 0;
}

void signer_clear(struct signer *signer)
{
    free(signer->choice_file);
    free(signer->path);
    receipt_key_free(signer->key);
    *signer = (struct signer){0};
}

struct receipt_key *signer_key(struct signer *signer)
{
    AUTO_ERROR struct error absent = {0};
    if (!signer->key && signer->expected)
        signer->key = receipt_key_load(signer->path, &absent);
    return signer->key;
}

bool signer_switch(struct signer *signer, const char *path, struct receipt_key *key,
                   struct error *error)
{
    char *copy = text_copy(path);
    free(signer->path);
    receipt_key_free(signer->key);
    signer->path = copy;
    signer->key = key;
    signer->expected = true;

    AUTO_JSON struct json *choice = json_new(JSON_OBJECT);
    json_set_int(choice, "version", 1);
    json_set_string(choice, "keyFile", signer->path);
    AUTO_BUFFER struct buffer text = {0};
    json_write_line(choice, &text);
    return file_replace(AT_FDCWD, signer->choice_file, &text, 0600, FILE_DURABLE, error);
}

bool signer_check(struct signer *signer, const char *named, struct error *error)
{
    const struct receipt_key *present = signer_key(signer);
    if (!named || text_equal(named, signer->path)) {
        if (present || (!named && !signer->expected))
            return true;
        return error_set(error, ERROR_UNAVAILABLE,
                         "receipts are not being signed, because there is no key in %s; restore "
                         "it, or run `brig receipts keygen`",
                         signer->path);
    }

    struct receipt_key *key = receipt_key_load(named, error);
    if (!key)
        return error_wrap(error, "BRIG_RECEIPT_KEY_FILE is not in use");
    if (!present || text_equal(present->id, key->id))
        return signer_switch(signer, named, key, error);
    receipt_key_free(key);
    return error_set(error, ERROR_INVALID,
                     "receipts are signed with the newer key in %s, not the one in %s",
                     signer->path, named);
}
