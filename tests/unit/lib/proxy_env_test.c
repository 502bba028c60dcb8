#include "daemon/lib/proxy_env.h"

#include "tests/unit/unit.h"

TEST(the_lower_case_spelling_wins_unless_it_is_empty)
{
    AUTO_STRLIST struct strlist env = {0};
    STRLIST_ADD(&env, "HTTP_PROXY=upper", "http_proxy=lower", "https_proxy=", "HTTPS_PROXY=upper");

    ck_assert_pstr_eq(proxy_env_get(&env, "http_proxy"), "lower");
    ck_assert_pstr_eq(proxy_env_get(&env, "https_proxy"), "upper");
    ck_assert_ptr_null(proxy_env_get(&env, "no_proxy"));
}
