# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_replay STATIC ${sources})
target_link_libraries(priority_replay PUBLIC priority_site PRIVATE  Threads::Threads)
