target_sources(brig_daemon PRIVATE
    boot.c container.c dialect.c engine.c host.c images.c network.c pause.c run_words.c seccomp.c
    snapshots.c)
