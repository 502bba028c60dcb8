add_library(brig_supervisor STATIC container.c launch.c mode_call.c mode_guard.c qemu.c vm.c)
target_link_libraries(brig_supervisor PUBLIC brig_lib)

brig_add_helper(brig-supervisor main.c)
target_link_libraries(brig-supervisor PRIVATE brig_supervisor)
