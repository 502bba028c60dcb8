pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)

add_library(brig_gunzip STATIC gunzip.c)
target_link_libraries(brig_gunzip PUBLIC brig_common PRIVATE PkgConfig::ISAL)

brig_add_helper(brig-layer
    borrow.c decompress.c extract.c install.c main.c owners.c pack.c seal.c unpack.c)
target_link_libraries(brig-layer PRIVATE
    brig_digest brig_gunzip brig_lib PkgConfig::ARCHIVE PkgConfig::SECCOMP Threads::Threads)
