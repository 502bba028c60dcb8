target_sources(brig_daemon PRIVATE
    collect.c export.c host_setup.c image.c job.c layers.c lease.c obtain.c owners.c scratch.c
    skopeo.c store.c verify.c)

if(BRIG_PLATFORM STREQUAL linux)
    target_sources(brig_daemon PRIVATE
        bootstrap_linux.c build_linux.c installer.c proxy_linux.c pull_linux.c unpacker.c)
else()
    target_sources(brig_daemon PRIVATE unsupported_darwin.c)
endif()
