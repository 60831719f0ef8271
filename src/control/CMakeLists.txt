# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_control STATIC ${sources})
target_link_libraries(priority_control PUBLIC priority_io_base Threads::Threads)
