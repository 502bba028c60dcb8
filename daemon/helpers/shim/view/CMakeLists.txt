target_sources(brig_shim PRIVATE cover.c guard.c view.c watches.c)
