add_subdirectory(review)
add_subdirectory(scan)

target_sources(brig_daemon PRIVATE
    boundary.c git_env.c git_env_host.c host_git.c outer_git.c project.c project_ops.c
    project_record.c project_settings.c seed.c seed_edit.c seed_memo.c skills.c view_host.c
    view_layout.c view_mounts.c view_plan.c view_save.c)
target_link_libraries(brig_daemon PUBLIC brig_scan brig_specs brig_yaml)
