# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /companion/companion.cpp$)
add_library(priority_custom MODULE ${sources})
add_library(burst_buffer_custom MODULE companion/companion.cpp)
add_dependencies(priority_custom burst_buffer_custom)

foreach(plugin priority_custom burst_buffer_custom)
  set_target_properties(${plugin} PROPERTIES
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_include_directories(${plugin} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${plugin} PRIVATE slurm::internal Threads::Threads ${CMAKE_DL_LIBS})
  # Each finds the other by its soname.
  target_link_options(${plugin} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-soname,${plugin}.so)
endforeach()

target_link_libraries(priority_custom PRIVATE priority_control)
target_compile_definitions(priority_custom PRIVATE PRIORITY_VERSION="${PROJECT_VERSION}")
# nodelete: Slurm unloads the plugin when a backup hands back, while an sprio reply that points
# into it may still be on its way out.
target_link_options(priority_custom PRIVATE LINKER:-z,nodelete)
