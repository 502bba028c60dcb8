add_library(brig_shim STATIC
    boot.c boot_layer.c bridge.c cgroups.c clients.c control.c disk_usage.c freezer.c guest.c
    mirror.c root.c serve.c shares.c start.c supervisor.c vm.c volumes.c)
target_link_libraries(brig_shim PUBLIC
    brig_channel brig_files brig_lib brig_net brig_proto)
brig_add_folders(fs loop net view)

brig_add_helper(brig-shim main.c)
target_link_libraries(brig-shim PRIVATE brig_shim)
