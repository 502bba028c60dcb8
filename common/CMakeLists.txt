add_library(brig_common STATIC
    buffer.c child.c clock.c confined.c dir.c env.c error.c fd.c file.c guest_dirs.c memory.c
    path.c platform_${BRIG_PLATFORM}.c program.c progress.c socket.c strlist.c
    suggest.c text.c)
if(BRIG_PLATFORM STREQUAL linux)
    target_sources(brig_common PRIVATE socket_linux.c)
endif()

file(RELATIVE_PATH helpers_from_bin /${CMAKE_INSTALL_BINDIR} /${BRIG_HELPER_DIR})
target_compile_definitions(brig_common PRIVATE HELPERS_FROM_BIN="${helpers_from_bin}")

add_library(brig_json STATIC json.c json_parse.c json_write.c)
target_link_libraries(brig_json PUBLIC brig_common PRIVATE PkgConfig::YAJL)

add_library(brig_digest STATIC digest.c)
target_link_libraries(brig_digest PUBLIC brig_common PRIVATE PkgConfig::CRYPTO)
