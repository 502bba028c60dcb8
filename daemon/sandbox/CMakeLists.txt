target_sources(brig_daemon PRIVATE
    address.c areas.c boot.c boot_limiter.c command.c drift.c ending.c envelope.c inventory.c
    lifecycle.c live.c naming.c provision.c record.c sandbox.c selection.c services.c sessions.c writable.c)
