target_sources(brig_daemon PRIVATE
    ops.c trial_boot.c)
