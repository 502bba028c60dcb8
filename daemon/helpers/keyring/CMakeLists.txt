pkg_check_modules(LIBSECRET REQUIRED IMPORTED_TARGET libsecret-1)

brig_add_helper(brig-keyring main.c)
target_link_libraries(brig-keyring PRIVATE brig_lib brig_proto PkgConfig::LIBSECRET)
