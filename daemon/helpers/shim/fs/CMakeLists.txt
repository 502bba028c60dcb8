target_sources(brig_shim PRIVATE mounts.c tree.c)
