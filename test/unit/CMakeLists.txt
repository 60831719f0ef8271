# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the sources below FOLDER into FOLDER_test, linked with the remaining arguments.
function(add_unit_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  # Optimising test bodies costs more build time than it saves.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_compile_definitions(${folder}_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${folder}_test PRIVATE <gtest/gtest.h> <gmock/gmock.h>)
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

add_unit_tests(core priority_core muparser)
add_unit_tests(control priority_control)
add_unit_tests(site priority_site)
add_unit_tests(replay priority_replay)
add_unit_tests(tune priority_tune)
add_unit_tests(io priority_io)
add_unit_tests(live priority_live)
add_unit_tests(analysis priority_analysis)
add_unit_tests(cli priority_cli)

# Two libraries may define one name without either noticing, and the program is then undefined. In
# one source that includes every header, that is an error.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h
                                            ${PROJECT_SOURCE_DIR}/src/*.h)
list(FILTER headers EXCLUDE REGEX "/(libslurm|slurmdbd).h$")
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}")
add_library(all_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/all_headers.cpp)
target_link_libraries(all_headers PRIVATE priority_core)
set_target_properties(all_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
