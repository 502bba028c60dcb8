target_sources(brig_daemon PRIVATE
    builder.c builtin.c docker.c host.c net_boot.c probe.c start.c stop.c)
