target_sources(brig_daemon PRIVATE
    assets.c exec.c files.c guest.c mounts.c process_${BRIG_PLATFORM}.c runtime_cli.c)
