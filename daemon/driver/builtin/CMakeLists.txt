target_sources(brig_daemon PRIVATE
    builtin.c docker.c fit.c host.c net_boot.c start.c stop.c)
