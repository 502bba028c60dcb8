#include "daemon/helpers/broker/vault.h"

#include "tests/unit/net/sample.h"
#include "tests/unit/unit.h"

static void set(struct vault *vault, const char *text)
{
    AUTO_JSON struct json *message = sample_json(text);
    AUTO_ERROR struct error error = {0};
    ASSERT_OK(vault_set(vault, message, &error), error);
}

static void expect(struct vault *vault, const char *destination, const char *name,
                   const char *value, const char *expected)
{
    AUTO_BUFFER struct buffer out = {0};
    struct host host = sample_host(destination);

    vault_add_header_value(vault, &host, 443, name, value, &out);
    ck_assert_str_eq(buffer_text(&out), expected);
}

TEST(a_secret_goes_to_its_own_hosts_in_credential_headers)
{
    struct vault *vault = vault_new();

    set(vault, "{'placeholder': 'ONE', 'value': 'real', 'hosts': ['a.test']}");
    set(vault, "{'placeholder': 'TWO', 'value': 'other', 'hosts': ['b.test']}");
    expect(vault, "a.test", "authorization", "Bearer ONE", "Bearer real");
    expect(vault, "a.test", "X-Goog-Api-Key", "ONE", "real");
    expect(vault, "a.test", "Authorization", "basic dXNlcjpPTkU=", "Basic dXNlcjpyZWFs");
    expect(vault, "a.test", "Authorization", "Basic ONE", "Basic real");
    expect(vault, "b.test", "Authorization", "Bearer ONE", "Bearer ONE");
    expect(vault, "a.test", "X-Api-Version", "ONE", "ONE");
    expect(vault, "a.test", "Idempotency-Key", "ONE", "ONE");
    vault_free(vault);
}

TEST(a_secret_can_be_replaced_and_withdrawn)
{
    struct vault *vault = vault_new();

    set(vault, "{'placeholder': 'ONE', 'value': 'old', 'hosts': ['a.test']}");
    set(vault, "{'placeholder': 'ONE', 'value': 'new', 'hosts': ['a.test']}");
    expect(vault, "a.test", "Authorization", "ONE", "new");
    set(vault, "{'placeholder': 'ONE'}");
    expect(vault, "a.test", "Authorization", "ONE", "ONE");
    vault_free(vault);
}
