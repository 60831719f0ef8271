# SPDX-License-Identifier: GPL-2.0-or-later
# Each NAME_fuzz.cpp becomes NAME_fuzzer; its seeds are in corpus/NAME/.
option(PRIORITY_FUZZ "Build the target `fuzzers`; needs clang, and a build folder of its own" OFF)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)

if(NOT PRIORITY_FUZZ)
  # Never built: it only lists the sources for clang-tidy, which takes them in one piece.
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(fuzz_sources PRIVATE priority_io priority_replay)
  set_target_properties(fuzz_sources PROPERTIES UNITY_BUILD_UNIQUE_ID FUZZER_ID)
  target_compile_definitions(fuzz_sources PRIVATE LLVMFuzzerTestOneInput=FUZZER_ID)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "PRIORITY_FUZZ needs libFuzzer: give -DCMAKE_CXX_COMPILER=clang++")
endif()

target_compile_options(priority_core PUBLIC -fsanitize=fuzzer-no-link,address,undefined
                       -fno-sanitize-recover=all -O1 -g1)
target_compile_definitions(priority_core PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(priority_core INTERFACE -fsanitize=address,undefined)

add_custom_target(fuzzers)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name}er ${source})
  target_link_libraries(${name}er PRIVATE priority_io priority_replay)
  target_link_options(${name}er PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}er)
endforeach()
