# SPDX-License-Identifier: GPL-2.0-or-later
#
# Finds every library but Slurm's, for all folders. A release tarball has copies in third_party/,
# and uses those; a git checkout uses the system's. Nothing is downloaded.
#
#   fmt::fmt-header-only, tl::expected, CLI11::CLI11, nlohmann_json::nlohmann_json
#   csv                        libcsv, always linked in: RHEL itself does not have it.
#   ZLIB::ZLIB, Threads::Threads
#   GTest::*, muparser         With BUILD_TESTING.
#   CHART_JS                   The path of chart.min.js, or a false value.

set(third_party ${PROJECT_SOURCE_DIR}/third_party)
set(missing "")
set(missing_debian "")

# Notes that the library WHAT is missing, unless the variable FOUND is true.
macro(require found what debian_package)
  if(NOT ${found})
    list(APPEND missing "${what}")
    list(APPEND missing_debian ${debian_package})
  endif()
endmacro()

macro(require_package name what debian_package)
  find_package(${name} QUIET)
  require(${name}_FOUND "${what}" ${debian_package})
endmacro()

if(EXISTS ${third_party})
  message(STATUS "Using the libraries in ${third_party}")
  foreach(target fmt::fmt-header-only tl::expected CLI11::CLI11 nlohmann_json::nlohmann_json)
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${third_party}/include)
  endforeach()
  target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)

  add_library(csv STATIC ${third_party}/libcsv/libcsv.c)
  target_include_directories(csv SYSTEM PUBLIC ${third_party}/libcsv)
  target_compile_options(csv PRIVATE -w)
else()
  require_package(fmt "fmt 6 or later" libfmt-dev)
  require_package(tl-expected tl::expected libexpected-dev)
  require_package(CLI11 CLI11 libcli11-dev)
  require_package(nlohmann_json nlohmann-json nlohmann-json3-dev)

  find_library(CSV_LIBRARY libcsv.a DOC "libcsv, as a static library")
  find_path(CSV_INCLUDE_DIR csv.h)
  if(CSV_LIBRARY AND CSV_INCLUDE_DIR)
    add_library(csv STATIC IMPORTED)
    set_target_properties(csv PROPERTIES IMPORTED_LOCATION ${CSV_LIBRARY})
    target_include_directories(csv INTERFACE ${CSV_INCLUDE_DIR})
  else()
    require(FALSE "libcsv (static)" libcsv-dev)
  endif()
endif()

find_package(Threads REQUIRED)
require_package(ZLIB "zlib (zlib-devel on RHEL)" zlib1g-dev)

if(BUILD_TESTING)
  set(for_tests "(only for the tests: -DBUILD_TESTING=OFF does without)")
  find_package(GTest QUIET)
  if(NOT TARGET GTest::gmock)
    require(FALSE "GoogleTest and GoogleMock ${for_tests}" "libgtest-dev libgmock-dev")
  endif()
  find_library(MUPARSER_LIBRARY muparser)
  require(MUPARSER_LIBRARY "muparser ${for_tests}" libmuparser-dev)
endif()

if(missing)
  list(JOIN missing "\n    " missing)
  list(JOIN missing_debian " " missing_debian)
  set(advice "On Debian or Ubuntu, run:\n    sudo apt install ${missing_debian}")
  if(NOT EXISTS ${third_party})
    string(APPEND advice "\nOn any other system, build from the release tarball, which needs no "
           "library but zlib. To make it, run this on Debian or Ubuntu:\n"
           "    packaging/quickstart.sh dist")
  endif()
  message(FATAL_ERROR "These libraries are missing:\n    ${missing}\n${advice}")
endif()

find_file(CHART_JS chart.min.js HINTS ${third_party}/chart.js PATHS /usr/share/javascript/chart.js
          DOC "chart.min.js of Chart.js 3 (Debian: libjs-chart.js)" NO_CMAKE_FIND_ROOT_PATH)
if(NOT CHART_JS)
  message(NOTICE "HTML reports will have tables but no charts: those need Chart.js 3 "
                 "(libjs-chart.js on Debian, or -DCHART_JS=FILE).")
elseif(NOT EXISTS "${CHART_JS}")
  message(FATAL_ERROR "CHART_JS=${CHART_JS} does not exist.")
endif()
