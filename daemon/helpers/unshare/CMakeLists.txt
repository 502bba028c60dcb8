brig_add_helper(brig-unshare main.c)
target_link_libraries(brig-unshare PRIVATE brig_lib)
