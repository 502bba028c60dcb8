target_sources(brig_daemon PRIVATE
    ability.c bridge_plan.c credential_plan.c net_plan.c plan.c view_plan.c)
