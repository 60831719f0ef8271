# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_analysis STATIC ${sources})
target_link_libraries(priority_analysis PUBLIC priority_live)
