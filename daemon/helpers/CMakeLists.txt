# A program that brig runs, and the user does not.
function(brig_add_helper name)
    add_executable(${name} ${ARGN})
    install(TARGETS ${name} DESTINATION ${BRIG_HELPER_DIR})
endfunction()

# brig-guest is static so that it runs in any image, and brig-attach so that it starts sooner. They
# get a copy of the libraries that they need, which is never built with the sanitizers.
add_library(brig_static STATIC)
foreach(library brig_common brig_channel)
    get_target_property(dir ${library} SOURCE_DIR)
    get_target_property(sources ${library} SOURCES)
    list(TRANSFORM sources PREPEND ${dir}/)
    target_sources(brig_static PRIVATE ${sources})
endforeach()
target_compile_definitions(brig_static PRIVATE $<TARGET_PROPERTY:brig_common,COMPILE_DEFINITIONS>)
target_link_libraries(brig_static PUBLIC Threads::Threads)
target_link_options(brig_static INTERFACE -static-pie)
set_target_properties(brig_static PROPERTIES BRIG_STATIC ON)

brig_add_folders(
    attach boot_assets bridge broker guest keyring layer mcp_http shim supervisor unshare)
