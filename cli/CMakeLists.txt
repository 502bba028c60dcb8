file(GLOB verbs CONFIGURE_DEPENDS verbs/*.c)
add_library(brig_cli STATIC
    arguments.c client.c flags.c input.c launch.c output.c prompt.c reporter.c table.c verb.c
    ${verbs})
target_link_libraries(brig_cli PUBLIC brig_proto)

add_executable(brig main.c)
target_link_libraries(brig PRIVATE brig_cli)
install(TARGETS brig)

# Installs what brig prints for the given arguments as share/<path>.
function(brig_install_output path)
    set(output ${PROJECT_BINARY_DIR}/share/${path})
    get_filename_component(dir ${path} DIRECTORY)
    string(MAKE_C_IDENTIFIER ${path} target)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${dir})
    add_custom_command(OUTPUT ${output} COMMAND brig ${ARGN} > ${output} DEPENDS brig VERBATIM)
    add_custom_target(${target} ALL DEPENDS ${output})
    install(FILES ${output} DESTINATION ${CMAKE_INSTALL_DATADIR}/${dir})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
    brig_install_output(man/man1/brig.1 __reference man)
    brig_install_output(bash-completion/completions/brig completion bash)
    brig_install_output(zsh/site-functions/_brig completion zsh)
    brig_install_output(fish/vendor_completions.d/brig.fish completion fish)
endif()
