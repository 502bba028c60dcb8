target_sources(brig_daemon PRIVATE
    gateway.c hull.c program.c run_words.c)
