# Builds the libraries with cargo, and installs them with their headers and a CMake package.
cmake_minimum_required(VERSION 3.18)
get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
file(STRINGS "${root}/Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(pathsum VERSION ${version} LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(PATHSUM_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(PATHSUM_TARGET_DIR "${root}/target" CACHE PATH "Where cargo builds")
set(PATHSUM_PACKAGES --package pathsum-c CACHE STRING "What cargo builds, to share an earlier build")
find_program(CARGO cargo REQUIRED)
add_custom_target(libraries ALL USES_TERMINAL VERBATIM
    COMMAND "${CARGO}" build --locked ${PATHSUM_PACKAGES} --profile ${PATHSUM_PROFILE}
        --manifest-path "${root}/Cargo.toml" --target-dir "${PATHSUM_TARGET_DIR}")

string(REGEX REPLACE "^dev$" debug built "${PATHSUM_PROFILE}")
set(built "${PATHSUM_TARGET_DIR}/${built}")
set(shared "${CMAKE_SHARED_LIBRARY_PREFIX}pathsum_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(static "${CMAKE_STATIC_LIBRARY_PREFIX}pathsum_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/pathsum")
configure_package_config_file(pathsum-config.cmake.in pathsum-config.cmake
    INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(pathsum-config-version.cmake COMPATIBILITY SameMinorVersion)

install(FILES "${built}/${shared}" "${built}/${static}" TYPE LIB)
if(WIN32)
    install(FILES "${built}/${shared}.lib" TYPE LIB)
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/pathsum-config.cmake"
    "${PROJECT_BINARY_DIR}/pathsum-config-version.cmake" DESTINATION "${package}")
