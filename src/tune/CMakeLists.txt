# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_tune STATIC ${sources})
target_link_libraries(priority_tune PUBLIC priority_replay)
