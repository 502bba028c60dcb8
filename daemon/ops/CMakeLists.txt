target_sources(brig_daemon PRIVATE
    approval.c image.c net.c net_log.c profile.c project.c receipts.c review.c review_request.c
    sandbox.c secret.c telemetry.c)
brig_add_folders(doctor editor runbook)
