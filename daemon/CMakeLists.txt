# All of brigd but its main function. Each folder adds its own sources.
add_library(brig_daemon STATIC)
target_link_libraries(brig_daemon PUBLIC
    brig_content brig_digest brig_files brig_lib brig_plan brig_proto brig_specs brig_yaml
    PkgConfig::CRYPTO PkgConfig::UV Threads::Threads)

brig_add_folders(
    lib call config files plan image secret home changes receipts bridge driver sandbox ops server)
if(BRIG_PLATFORM STREQUAL linux)
    brig_add_folders(helpers)
endif()
