target_sources(brig_daemon PRIVATE
    config_push.c git_env.c git_env_host.c note.c seed.c seed_edit.c skills.c)
