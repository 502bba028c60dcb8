pkg_check_modules(SSL REQUIRED IMPORTED_TARGET libssl libcrypto)

add_library(brig_broker STATIC
    authority.c session.c trust.c vault.c)
target_link_libraries(brig_broker PUBLIC
    brig_http PkgConfig::SSL Threads::Threads)

brig_add_helper(brig-broker main.c)
target_link_libraries(brig-broker PRIVATE brig_broker)
