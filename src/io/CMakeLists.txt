# SPDX-License-Identifier: GPL-2.0-or-later
# What the plugin links, and so may need no shared library but the C and C++ runtimes.
file(GLOB base_sources CONFIGURE_DEPENDS state/*.cpp table/*.cpp)
foreach(name csv_rows dates encoding file format policy_text)
  list(APPEND base_sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp)
endforeach()
add_library(priority_io_base STATIC ${base_sources})
target_link_libraries(priority_io_base PUBLIC priority_core PRIVATE csv)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${base_sources})
add_library(priority_io STATIC ${sources})
target_link_libraries(priority_io PUBLIC priority_io_base ZLIB::ZLIB)
