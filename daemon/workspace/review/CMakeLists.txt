target_sources(brig_daemon PRIVATE
    base.c batch.c change_report.c changes.c commits.c content.c copy.c
    copy_files.c disk_${BRIG_PLATFORM}.c draft.c errand.c leak.c patch.c review.c review_ops.c
    session.c tips.c transfer.c verdict.c)
