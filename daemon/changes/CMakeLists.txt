target_sources(brig_daemon PRIVATE
    base.c batch.c change_report.c changes.c commits.c copy.c copy_files.c draft.c leak.c patch.c
    place.c review.c review_boot.c tips.c transfer.c tree_memory.c verdict.c view_host.c
    view_layout.c view_mounts.c view_save.c)
