# SPDX-License-Identifier: GPL-2.0-or-later
#
# What `cmake --install` installs, and where.

if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT AND Slurm_PLUGIN_DIR)
  set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE "${Slurm_PREFIX}")
endif()
include(GNUInstallDirs)

set(PRIORITY_PLUGIN_DIR "" CACHE STRING
    "Where to install the plugin. By default, where Slurm keeps its own, below the install prefix")
if(PRIORITY_PLUGIN_DIR)
  set(plugin_dir ${PRIORITY_PLUGIN_DIR})
elseif(Slurm_PLUGIN_DIR)
  set(plugin_dir ${Slurm_PLUGIN_DIR})
else()
  set(plugin_dir ${CMAKE_INSTALL_LIBDIR}/slurm)
endif()

if(TARGET priority_custom)
  cmake_path(ABSOLUTE_PATH plugin_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE shown)
  message(STATUS "The plugin is for Slurm ${Slurm_VERSION}, and installs into ${shown}")
  install(TARGETS priority_custom LIBRARY DESTINATION ${plugin_dir})
endif()

# A site's own libslurm is seldom on the loader's path.
set_target_properties(spolicy PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS spolicy)
install(FILES packaging/spolicy.bash RENAME spolicy
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(DIRECTORY etc/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES README.md packaging/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN man EXCLUDE)

set(manuals "")
find_program(SCDOC scdoc)
if(SCDOC)
  file(GLOB sources CONFIGURE_DEPENDS docs/man/*.scd)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM LAST_ONLY page)
    string(REGEX MATCH "[1-8]$" section ${page})
    add_custom_command(OUTPUT ${page} COMMAND ${SCDOC} < ${source} > ${page} DEPENDS ${source})
    install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
    list(APPEND manuals ${page})
  endforeach()
else()
  message(NOTICE "The man pages are left out: they need scdoc.")
endif()
add_custom_target(manuals ALL DEPENDS ${manuals})
