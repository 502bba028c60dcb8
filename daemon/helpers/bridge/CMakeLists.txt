add_library(brig_bridge STATIC
    approvals.c dialog.c mcp_filter.c mcp_session.c ssh_agent.c ssh_message.c state.c)
target_link_libraries(brig_bridge PUBLIC
    brig_digest brig_proto brig_rpc PkgConfig::CRYPTO Threads::Threads)

brig_add_helper(brig-bridge main.c)
target_link_libraries(brig-bridge PRIVATE brig_bridge)
