brig_add_helper(brig-guest
    bridge.c commands.c confine.c init.c inodes.c interfaces.c job.c links.c machine.c main.c
    ports.c process.c)
target_link_libraries(brig-guest PRIVATE brig_static)
set_target_properties(brig-guest PROPERTIES BRIG_STATIC ON)
