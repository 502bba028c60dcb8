# What is installed beside the programs, and the .deb that `cpack` makes of it all.
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR}
    USE_SOURCE_PERMISSIONS PATTERN *.1 EXCLUDE)

if(NOT BRIG_PLATFORM STREQUAL linux)
    return()
endif()

set(packaging ${CMAKE_CURRENT_LIST_DIR})
configure_file(${packaging}/located.cmake.in packaging/located.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/packaging/located.cmake)

# The build tree gets a profile of its own, for running brig from there.
set(helper_dir ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
configure_file(${packaging}/apparmor.in ${CMAKE_INSTALL_DATADIR}/brig/apparmor/brig @ONLY)

# The packages that ./bootstrap installs for a purpose, as the value of a Debian control field.
function(debian_packages purpose result)
    file(STRINGS ${packaging}/packages lines REGEX "^debian +${purpose} ")
    list(TRANSFORM lines REPLACE "^debian +${purpose} +|\\?" "")
    string(REGEX REPLACE "[ ;]+" ", " packages "${lines}")
    set(${result} ${packages} PARENT_SCOPE)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${packaging}/packages)
debian_packages(run CPACK_DEBIAN_PACKAGE_DEPENDS)
debian_packages(images images)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    debian_packages(arm64 vm)
else()
    debian_packages(amd64 vm)
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "${images}, ${vm}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cosign, gnome-keyring")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/postinst ${packaging}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/debian.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The brig authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "sandbox for coding agents")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs a coding agent in a microVM or a rootless container that sees one\ndirectory of the host.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# By way of DESTDIR, so that the paths in the unit and the profile are the final ones.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
include(CPack)
