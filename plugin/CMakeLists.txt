# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_custom MODULE ${sources})
set_target_properties(priority_custom PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(priority_custom PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(priority_custom PRIVATE priority_control slurm::internal Threads::Threads)
target_compile_definitions(priority_custom PRIVATE PRIORITY_VERSION="${PROJECT_VERSION}")
# nodelete: Slurm unloads the plugin when a backup hands back, while an sprio reply that points
# into it may still be on its way out.
target_link_options(priority_custom PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
