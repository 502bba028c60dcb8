# What the shim needs too.
add_library(brig_plan STATIC fields.c mounts.c plan.c)
target_link_libraries(brig_plan PUBLIC brig_json)

target_sources(brig_daemon PRIVATE describe.c make.c make_fit.c make_network.c make_view.c)
