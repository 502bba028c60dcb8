target_sources(brig_daemon PRIVATE
    ops.c pins.c runbook.c shell_line.c step_log.c steps.c)
