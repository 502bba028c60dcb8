add_library(brig_files STATIC
    boot_record.c entries.c git_config.c ignores.c implied.c index_line.c layout.c matcher.c
    new_repository.c outer_git.c patterns.c prefilter.c private_config.c repository.c rules.c
    safe_git.c scan.c secret_copies.c sequence.c sweep.c tracked.c walk.c walk_git.c)
target_link_libraries(brig_files PUBLIC brig_lib PRIVATE brig_specs brig_yaml)
