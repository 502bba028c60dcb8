# A program of its own, so that only an HTTP server costs the memory that libcurl takes.
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)

brig_add_helper(brig-mcp-http event_stream.c main.c)
target_link_libraries(brig-mcp-http PRIVATE brig_proto brig_rpc PkgConfig::CURL)
