# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(priority_cli STATIC ${sources})
target_link_libraries(priority_cli PUBLIC priority_analysis PRIVATE nlohmann_json::nlohmann_json)

# simulate, tune and report
include(output/page/Page.cmake)
embed_page(${CMAKE_CURRENT_SOURCE_DIR}/output/replay/report)
embed_page(${CMAKE_CURRENT_SOURCE_DIR}/output/delivery/delivery)
target_include_directories(priority_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(priority_cli PUBLIC priority_tune PRIVATE csv Threads::Threads)

add_executable(spolicy main.cpp)
target_link_libraries(spolicy PRIVATE priority_cli CLI11::CLI11)
target_compile_definitions(spolicy PRIVATE PRIORITY_VERSION="${PROJECT_VERSION}")
set_target_properties(spolicy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It only parses the command line, and optimising CLI11 is the slowest step of the build.
target_compile_options(spolicy PRIVATE -O0)
