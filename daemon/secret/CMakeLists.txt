target_sources(brig_daemon PRIVATE
    change.c credentials.c delivered.c delivery.c diagnostics.c document.c dotenv.c host_file.c
    import.c keyring_${BRIG_PLATFORM}.c lookup.c report.c secret_cache.c store.c store_file.c
    variables.c)
