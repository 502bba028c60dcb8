add_library(brig_lib STATIC
    command.c file_cache.c guest_files.c journal.c lines.c net_address.c net_port.c net_rule.c
    proxy_env.c secret.c stored.c url.c)
target_link_libraries(brig_lib PUBLIC brig_json Threads::Threads)

# Apart from brig_lib, so that a helper which hashes nothing does not load libcrypto.
add_library(brig_content STATIC content.c disk_${BRIG_PLATFORM}.c)
target_link_libraries(brig_content PUBLIC brig_digest)

pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
add_library(brig_yaml STATIC form.c form_schema.c yaml.c)
target_link_libraries(brig_yaml PUBLIC brig_json PRIVATE PkgConfig::YAML)

if(BRIG_PLATFORM STREQUAL linux)
    target_sources(brig_lib PRIVATE
        account.c id_ranges.c ids.c net_socket.c shim_status.c vm_assets.c vm_host.c)
    brig_add_folders(channel http)
endif()
