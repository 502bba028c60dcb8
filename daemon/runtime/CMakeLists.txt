# The built-in runtime.
add_library(brig_ids STATIC ids/ids.c ids/ranges.c)
target_link_libraries(brig_ids PUBLIC brig_common)

add_executable(brig-unshare ids/main.c)
target_link_libraries(brig-unshare PRIVATE brig_ids)

set(channel_sources channel/channel.c channel/descriptors.c channel/frame.c channel/streams.c)
add_library(brig_channel STATIC ${channel_sources})
target_link_libraries(brig_channel PUBLIC brig_common)

add_library(brig_terminal_filter STATIC attach/terminal_filter.c)
target_link_libraries(brig_terminal_filter PUBLIC brig_common)

# What the builtin driver shares with the shim.
add_library(brig_runtime STATIC shim/status.c vm/assets.c vm/qemu.c)
target_link_libraries(brig_runtime PUBLIC brig_ids PkgConfig::UV)

add_library(brig_shim STATIC
    shim/account.c shim/boot.c shim/cgroups.c shim/clients.c shim/container.c shim/control.c
    shim/furniture.c shim/gauge.c shim/guest.c shim/keeper.c shim/mirror.c shim/mode_call.c
    shim/mode_guard.c shim/mounts.c shim/root.c shim/serve.c shim/shares.c shim/start.c shim/tree.c
    shim/volumes.c vm/vm.c)
target_link_libraries(brig_shim PUBLIC brig_net brig_channel brig_runtime brig_journal brig_proto)
brig_add_folders(bridge net view)

add_executable(brig-shim shim/main.c)
target_link_libraries(brig-shim PRIVATE brig_shim)

# brig-guest is static so that it runs in any image, and brig-attach so that it starts sooner.
get_target_property(common_sources brig_common SOURCES)
list(TRANSFORM common_sources PREPEND ${PROJECT_SOURCE_DIR}/common/)
get_source_file_property(path_definitions ${PROJECT_SOURCE_DIR}/common/path.c
    TARGET_DIRECTORY brig_common COMPILE_DEFINITIONS)
add_library(brig_static STATIC ${common_sources} ${channel_sources})
if(path_definitions)
    target_compile_definitions(brig_static PRIVATE ${path_definitions})
endif()
target_link_options(brig_static INTERFACE -static-pie)

add_executable(brig-guest bridge/guest_end.c
    guest/commands.c guest/confine.c guest/init.c guest/inodes.c guest/interfaces.c guest/job.c
    guest/links.c guest/machine.c guest/main.c guest/ports.c guest/process.c)
target_include_directories(brig-guest PRIVATE ${UV_INCLUDE_DIRS})
add_executable(brig-attach attach/browser.c attach/main.c attach/relay.c attach/terminal_filter.c)
target_link_libraries(brig-guest PRIVATE brig_static Threads::Threads)
target_link_libraries(brig-attach PRIVATE brig_static Threads::Threads)
set_target_properties(brig_static brig-guest brig-attach PROPERTIES BRIG_STATIC ON)

configure_file(vm/brig-boot-assets ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/brig-boot-assets COPYONLY)

install(TARGETS brig-attach brig-guest brig-shim brig-unshare DESTINATION ${BRIG_HELPER_DIR})
install(PROGRAMS vm/brig-boot-assets DESTINATION ${BRIG_HELPER_DIR})
