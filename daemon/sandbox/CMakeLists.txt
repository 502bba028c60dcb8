target_sources(brig_daemon PRIVATE
    address.c boot_limiter.c command.c drift.c envelope.c inventory.c lifecycle.c naming.c record.c
    sandbox.c services.c sessions.c)
