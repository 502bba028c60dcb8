#include "daemon/helpers/layer/gunzip.h"

#include "common/child.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool collect(void *context, const void *data, size_t size, struct error *error)
{
    (void)error;
    buffer_add(context, data, size);
    return true;
}

/* Three members, one of them empty, each with a file name in its header. */
static void make_input(struct buffer *packed, struct buffer *plain)
{
    for (int i = 0; i < 100 * 1000; i++)
        buffer_printf(plain, "%d\n", i % 977 * i);
    unit_write("long", plain->data);
    unit_write("empty", "");
    unit_write("short", "end");
    buffer_add_text(plain, "end");

    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/gzip", "-c", "long", "empty", "short");
    ASSERT_OK(child_check(&(struct child_spec){.argv = &argv, .timeout_ms = 60000}, packed, &error),
              error);
}

static bool unpack(const struct buffer *packed, size_t piece, struct buffer *plain)
{
    AUTO_ERROR struct error error = {0};
    struct gunzip *gunzip = gunzip_new(collect, plain);
    bool fed = true;
    for (size_t at = 0; fed && at < packed->length; at += piece) {
        size_t left = packed->length - at;
        fed = gunzip_feed(gunzip, packed->data + at, left < piece ? left : piece, &error);
    }
    bool whole = fed && gunzip_is_whole(gunzip);
    gunzip_free(gunzip);
    return whole;
}

TEST(members_may_be_split_anywhere)
{
    AUTO_BUFFER struct buffer packed = {0};
    AUTO_BUFFER struct buffer expected = {0};
    make_input(&packed, &expected);
    static const size_t pieces[] = {1, 2, 3, 5, 7, 8, 9, 11, 13, 16, 4096, MIB};
    for (size_t i = 0; i < ARRAY_COUNT(pieces); i++) {
        AUTO_BUFFER struct buffer plain = {0};
        ck_assert_msg(unpack(&packed, pieces[i], &plain), "in pieces of %zu", pieces[i]);
        ck_assert(strcmp(plain.data, expected.data) == 0);
    }
}

TEST(zeros_may_follow_the_last_member)
{
    AUTO_BUFFER struct buffer packed = {0};
    AUTO_BUFFER struct buffer expected = {0};
    make_input(&packed, &expected);
    for (size_t zeros = 1; zeros <= 20; zeros++) {
        AUTO_BUFFER struct buffer plain = {0};
        buffer_add_char(&packed, '\0');
        ck_assert(unpack(&packed, zeros % 2 ? MIB : zeros, &plain));
        ck_assert(strcmp(plain.data, expected.data) == 0);
    }
}

TEST(damage_and_a_missing_end_are_noticed)
{
    AUTO_BUFFER struct buffer packed = {0};
    AUTO_BUFFER struct buffer plain = {0};
    make_input(&packed, &plain);
    packed.data[packed.length / 2] ^= 1;
    ck_assert(!unpack(&packed, MIB, &plain));
    packed.data[packed.length / 2] ^= 1;
    buffer_truncate(&packed, packed.length - 1);
    ck_assert(!unpack(&packed, MIB, &plain));
}
