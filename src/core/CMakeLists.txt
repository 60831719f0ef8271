# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_core STATIC ${sources})
target_include_directories(priority_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(priority_core PUBLIC tl::expected fmt::fmt-header-only)
# Everything is built position-independent for the plugin, which exports none of it: so the
# compiler may still inline.
target_compile_options(priority_core PUBLIC -fno-semantic-interposition)
