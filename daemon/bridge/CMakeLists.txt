target_sources(brig_daemon PRIVATE
    agent_config.c bridge.c link.c mcp_file.c mcp_servers.c toolhive.c)
