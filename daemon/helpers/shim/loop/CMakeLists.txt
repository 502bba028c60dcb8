add_library(brig_loop STATIC listener.c task.c watch.c)
target_link_libraries(brig_loop PUBLIC brig_lib PkgConfig::UV Threads::Threads)
