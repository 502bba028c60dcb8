#include "daemon/receipts/signer.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/stored.h"

#include <stdlib.h>

static const struct stored_format choice_format = {
    .version = 1, .size_max = 32 * KIB, .may_lack_version = true};

void signer_init(struct signer *signer, const char *state_dir, const char *default_path)
{
    *signer = (struct signer){.choice_file = path_join(state_dir, "signer.json")};

    AUTO_ERROR struct error unread = {0};
    AUTO_JSON struct json *choice = stored_read(&choice_format, signer->choice_file, &unread);
    const char *chosen = json_get_string(choice, "keyFile");
    signer->path = text_copy(chosen ? chosen : default_path);
    signer->expected =
        chosen || unread.code == ERROR_UNSUPPORTED || file_stamp_of(default_path).inode != 0;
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

    AUTO_JSON struct json *choice = stored_new(&choice_format);
    json_set_string(choice, "keyFile", signer->path);
    return stored_write(&choice_format, signer->choice_file, choice, FILE_DURABLE, error);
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
