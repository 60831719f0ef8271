# SPDX-License-Identifier: GPL-2.0-or-later
cmake_minimum_required(VERSION 3.20)
project(slurm-priority-custom VERSION 1.2.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "This is GCC ${CMAKE_CXX_COMPILER_VERSION}, and 11 or later is needed. On "
          "RHEL 8 and its rebuilds, remove the build folder and run:\n"
          "  sudo dnf install gcc-toolset-12-gcc-c++\n  . /opt/rh/gcc-toolset-12/enable")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# clang's -Wshadow also counts a class's enumerators.
add_compile_options(-Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wshadow>)

option(PRIORITY_WERROR "Treat warnings as errors" OFF)
set(PRIORITY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
if(PRIORITY_WERROR)
  add_compile_options(-Werror)
endif()
if(PRIORITY_SANITIZE)
  add_compile_options(-fsanitize=${PRIORITY_SANITIZE} -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${PRIORITY_SANITIZE})
endif()

# A release tarball must build with no library but zlib. It is built once, so it is built in the
# way that is soonest done.
if(EXISTS ${PROJECT_SOURCE_DIR}/third_party)
  option(BUILD_TESTING "Build the unit tests" OFF)
  set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files at once")
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "How many")
endif()
include(CTest)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/packaging/cmake)
include(Dependencies)
find_package(Slurm MODULE)

add_subdirectory(src)
if(NOT TARGET slurm::internal)
  message(NOTICE "The plugin is left out: it needs Slurm's source tree or tarball. Give "
                 "-DSLURM_SOURCE_DIR=DIR, or on Debian run packaging/quickstart.sh build.")
else()
  add_subdirectory(plugin)
endif()
if(BUILD_TESTING)
  add_subdirectory(test)
endif()

include(Install)
if(TARGET priority_custom)
  include(Packages)
endif()
