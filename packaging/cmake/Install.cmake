# SPDX-License-Identifier: GPL-2.0-or-later
#
# What `cmake --install` installs, and where.

if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT AND (Slurm_PLUGIN_DIR OR PRIORITY_STUB_LIBSLURM))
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

cmake_path(ABSOLUTE_PATH plugin_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE full_plugin_dir)
if(TARGET priority_custom)
  message(STATUS "The plugin is for Slurm ${Slurm_VERSION}, and installs into ${full_plugin_dir}")
  install(TARGETS priority_custom burst_buffer_custom LIBRARY DESTINATION ${plugin_dir})
endif()

# A site's own libslurm is seldom on the loader's path. It lies beside the plugin folder.
if(NOT PRIORITY_STUB_LIBSLURM)
  set_target_properties(spolicy PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
elseif(NOT CMAKE_INSTALL_PREFIX STREQUAL /usr)
  cmake_path(GET full_plugin_dir PARENT_PATH libraries)
  cmake_path(RELATIVE_PATH libraries BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
  set_target_properties(spolicy PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
endif()
install(TARGETS spolicy)
install(FILES packaging/spolicy.bash RENAME spolicy
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(DIRECTORY etc/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES README.md packaging/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN "*.[1-8]" EXCLUDE)
# The manual links to the examples by their name in the source tree.
file(CREATE_LINK examples ${PROJECT_BINARY_DIR}/CMakeFiles/etc SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/CMakeFiles/etc DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(EXISTS ${third_party})
  install(DIRECTORY ${third_party}/licenses DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()

find_program(SCDOC scdoc)
file(GLOB sources CONFIGURE_DEPENDS docs/man/*.scd)
set(manuals "")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM LAST_ONLY page)
  string(REGEX MATCH "[1-8]$" section ${page})
  set(made ${PROJECT_SOURCE_DIR}/docs/man/${page})  # a release tarball has it
  if(NOT EXISTS ${made})
    if(NOT SCDOC)
      message(NOTICE "The man page ${page} is left out: it needs scdoc.")
      continue()
    endif()
    set(made ${PROJECT_BINARY_DIR}/${page})
    add_custom_command(OUTPUT ${made} COMMAND ${SCDOC} < ${source} > ${made} DEPENDS ${source})
  endif()
  install(FILES ${made} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND manuals ${made})
endforeach()
add_custom_target(manuals ALL DEPENDS ${manuals})
