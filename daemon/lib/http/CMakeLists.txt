find_path(HTTP_PARSER_INCLUDE_DIR http_parser.h REQUIRED)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)

# What the shim and the broker share.
add_library(brig_http STATIC base64.c broker_channel.c http_gate.c url.c)
target_include_directories(brig_http SYSTEM PUBLIC ${HTTP_PARSER_INCLUDE_DIR})
target_link_libraries(brig_http PUBLIC brig_lib ${HTTP_PARSER_LIBRARY} resolv)

# What the bridge and its HTTP client share.
add_library(brig_rpc STATIC rpc.c)
target_link_libraries(brig_rpc PUBLIC brig_json)
