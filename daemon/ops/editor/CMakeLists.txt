target_sources(brig_daemon PRIVATE
    ops.c paste.c ssh.c)
