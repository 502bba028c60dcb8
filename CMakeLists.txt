cmake_minimum_required(VERSION 3.19)
project(brig VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(BRIG_TESTS "Build the tests, and make warnings errors" OFF)
option(BRIG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(BRIG_HELPER_DIR ${CMAKE_INSTALL_LIBEXECDIR}/brig)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
# A newer compiler's new warning must not stop someone who only wants to use brig.
add_compile_options(
    -Wall -Wextra $<$<BOOL:${BRIG_TESTS}>:-Werror> -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wwrite-strings -Wundef -Wno-missing-field-initializers
    -fstack-protector-strong -ffunction-sections -fdata-sections)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(BRIG_PLATFORM linux)
    add_link_options(-pie LINKER:--as-needed,--gc-sections,-z,relro,-z,now)
else()
    set(BRIG_PLATFORM darwin)
endif()

if(BRIG_SANITIZE)
    # A static program cannot carry the sanitizers, so it sets the BRIG_STATIC property.
    set(sanitize $<$<NOT:$<BOOL:$<TARGET_PROPERTY:BRIG_STATIC>>>:-fsanitize=address,undefined>)
    add_compile_options(${sanitize} -fno-sanitize-recover=all)
    add_link_options(${sanitize})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

function(brig_add_folders)
    foreach(folder ${ARGN})
        add_subdirectory(${folder})
    endforeach()
endfunction()

enable_testing()
brig_add_folders(common proto specs daemon cli)
if(BRIG_TESTS)
    add_subdirectory(tests)
endif()
include(.packaging/install.cmake)
