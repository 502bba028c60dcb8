add_library(brig_channel STATIC channel.c frame.c streams.c)
target_link_libraries(brig_channel PUBLIC brig_common)
