configure_file(brig-boot-assets ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/brig-boot-assets COPYONLY)
install(PROGRAMS brig-boot-assets DESTINATION ${BRIG_HELPER_DIR})
