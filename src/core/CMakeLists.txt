# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(priority_core STATIC ${sources})
target_include_directories(priority_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(priority_core PUBLIC tl::expected fmt::fmt-header-only)
