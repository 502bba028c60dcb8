#include "daemon/helpers/bridge/ssh_message.h"

#include "common/text.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdint.h>
#include <string.h>

#define SSHSIG_MAGIC "SSHSIG"

enum {
    SSH_USERAUTH_REQUEST = 50,
    WORD_SHOWN_MAX = 48,
    FINGERPRINT_LENGTH = 43, /* SHA-256 in base64, less its padding */
};

/* What is left to read. Reading past the end yields nothing, and marks it as broken. */
struct bytes {
    const uint8_t *data;
    size_t length;
    bool broken;
};

struct sign_request {
    struct bytes key, data;
};

static struct bytes bytes_of(const struct buffer *buffer)
{
    return (struct bytes){(const uint8_t *)buffer_text(buffer), buffer->length};
}

static struct bytes take(struct bytes *from, size_t length)
{
    if (from->broken || length > from->length) {
        from->broken = true;
        return (struct bytes){from->data, 0, true};
    }
    from->data += length;
    from->length -= length;
    return (struct bytes){from->data - length, length};
}

static uint32_t take_number(struct bytes *from, size_t size)
{
    struct bytes digits = take(from, size);
    uint32_t number = 0;

    for (size_t i = 0; i < digits.length; i++)
        number = number << 8 | digits.data[i];
    return number;
}

static struct bytes take_string(struct bytes *from)
{
    return take(from, take_number(from, sizeof(uint32_t)));
}

static bool is_finished(const struct bytes *bytes)
{
    return !bytes->broken && bytes->length == 0;
}

static bool equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static bool equal_text(struct bytes bytes, const char *text)
{
    return equal(bytes, (struct bytes){(const uint8_t *)text, strlen(text)});
}

static bool parse_sign_request(struct bytes message, struct sign_request *request)
{
    bool is_sign = take_number(&message, 1) == SSH_AGENT_SIGN_REQUEST;

    request->key = take_string(&message);
    request->data = take_string(&message);
    take_number(&message, sizeof(uint32_t)); /* flags, which choose a hash */
    return is_sign && is_finished(&message);
}

enum ssh_request ssh_message_classify(const struct buffer *request)
{
    struct sign_request sign;

    if (request->length == 1 && request->data[0] == SSH_AGENT_REQUEST_IDENTITIES)
        return SSH_REQUEST_LIST;
    return parse_sign_request(bytes_of(request), &sign) ? SSH_REQUEST_SIGN : SSH_REQUEST_REFUSED;
}

/* The guest chooses these words. They keep no space and no markup, so that they cannot pose as
 * a part of the question. */
static void add_word(struct buffer *out, struct bytes word)
{
    for (size_t i = 0; i < word.length && i < WORD_SHOWN_MAX; i++) {
        uint8_t c = word.data[i];

        buffer_add_char(out, isalnum(c) || (c && strchr("@._-+/", c)) ? (char)c : '?');
    }
    if (word.length > WORD_SHOWN_MAX)
        buffer_add_text(out, "...");
}

static void add_fingerprint(struct buffer *out, struct bytes key)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    uint8_t text[2 * SHA256_DIGEST_LENGTH];

    EVP_EncodeBlock(text, SHA256(key.data, key.length, digest), sizeof digest);
    buffer_add_text(out, "SHA256:");
    buffer_add(out, text, FINGERPRINT_LENGTH);
}

/* RFC 4252, section 7. In OpenSSH's host-bound form the signature covers the server's key too, and
 * so is of no use at another server. */
static bool describe_login(struct bytes data, struct buffer *out)
{
    take_string(&data); /* the session */
    bool is_login = take_number(&data, 1) == SSH_USERAUTH_REQUEST;
    struct bytes user = take_string(&data);
    take_string(&data); /* the service */
    struct bytes method = take_string(&data);
    bool is_bound = equal_text(method, "publickey-hostbound-v00@openssh.com");
    take_number(&data, 1);
    take_string(&data); /* the algorithm */
    take_string(&data); /* the user's key */
    struct bytes host_key = is_bound ? take_string(&data) : data;

    if (!is_login || !is_finished(&data) || !(is_bound || equal_text(method, "publickey")))
        return false;
    buffer_add_text(out, "log in as ");
    add_word(out, user);
    buffer_add_text(out, is_bound ? " at the host " : " at an unnamed host");
    if (is_bound)
        add_fingerprint(out, host_key);
    return true;
}

/* What `ssh-keygen -Y sign` makes, for a commit or a file. */
static bool describe_signature(struct bytes data, struct buffer *out)
{
    bool has_magic = equal_text(take(&data, strlen(SSHSIG_MAGIC)), SSHSIG_MAGIC);
    struct bytes purpose = take_string(&data);

    if (!has_magic || data.broken)
        return false;
    buffer_add_text(out, "sign data for ");
    add_word(out, purpose);
    return true;
}

static bool find_comment(struct bytes identities, struct bytes key, struct bytes *comment)
{
    if (take_number(&identities, 1) != SSH_AGENT_IDENTITIES_ANSWER)
        return false;
    for (uint32_t left = take_number(&identities, sizeof left); left > 0; left--) {
        struct bytes each = take_string(&identities);

        *comment = take_string(&identities);
        if (identities.broken || equal(each, key))
            return !identities.broken;
    }
    return false;
}

char *ssh_message_describe(const struct buffer *request, const struct buffer *identities)
{
    struct buffer text = {0};
    struct sign_request sign;
    struct bytes comment;

    if (!parse_sign_request(bytes_of(request), &sign) ||
        !find_comment(bytes_of(identities), sign.key, &comment))
        return NULL;
    if (!describe_login(sign.data, &text) && !describe_signature(sign.data, &text))
        buffer_add_text(&text, "sign data of an unknown kind");
    buffer_add_text(&text, " with the key ");
    add_fingerprint(&text, sign.key);
    if (comment.length > 0) {
        buffer_add_text(&text, " (");
        text_add_printable(&text, (const char *)comment.data,
                           comment.length < WORD_SHOWN_MAX ? comment.length : WORD_SHOWN_MAX, "");
        buffer_add_char(&text, ')');
    }
    return buffer_steal(&text);
}
