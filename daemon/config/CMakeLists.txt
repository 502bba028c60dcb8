target_sources(brig_daemon PRIVATE
    boundary.c catalog.c image_reference.c profile.c profile_dir.c profile_export.c
    profile_fields.c profile_rules.c project.c project_record.c project_settings.c recipe.c
    setting_value.c settings.c settings_files.c sources.c)

install(FILES ${PROJECT_SOURCE_DIR}/proto/profile.schema.json
    DESTINATION ${CMAKE_INSTALL_DATADIR}/brig)
