target_sources(brig_daemon PRIVATE
    address.c command.c drift.c envelope.c inventory.c lifecycle.c naming.c ops.c pacer.c plan.c
    record.c sessions.c setting_value.c settings.c settings_files.c sources.c target.c)
include(net.cmake)
