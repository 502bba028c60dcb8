target_sources(brig_daemon PRIVATE
    background.c connection.c dispatch.c drivers_${BRIG_PLATFORM}.c job.c mailbox.c ops.c schema.c
    server.c state_lock.c)

add_executable(brigd main.c)
target_link_libraries(brigd PRIVATE brig_daemon)
install(TARGETS brigd)
install(FILES ${PROJECT_SOURCE_DIR}/docs/brigd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
