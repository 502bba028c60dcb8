# What brigd and the shim share.
add_library(brig_scan STATIC
    boot_record.c entries.c git_config.c ignores.c implied.c index_line.c layout.c matcher.c
    newcomer.c private_config.c repository.c rules.c safe_git.c scan.c sequence.c sieve.c stored.c sweep.c
    tracked.c twins.c walk.c walk_git.c)
target_link_libraries(brig_scan PUBLIC brig_json)
