target_sources(brig_daemon PRIVATE call.c)
