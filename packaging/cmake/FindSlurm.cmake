# SPDX-License-Identifier: GPL-2.0-or-later
#
# Finds the Slurm to build against.
#
#   SLURM_SOURCE_DIR  Its source tree or tarball, for the internal headers. It need not be
#                     configured.
#   SLURM_PREFIX      Where it is installed. By default, what the tree was configured with; failing
#                     that, the system's folders.
#   PRIORITY_STUB_LIBSLURM  Look at no installation: see StubLibslurm.cmake.
#
# Defines, as far as they are found:
#
#   slurm::internal   The headers that the plugin needs. It links nothing.
#   slurm::api        The public libslurm.
#   Slurm_LIBRARY     Its file.
#   Slurm_VERSION     Such as 22.05.8.
#   Slurm_PREFIX      The prefix of the installation.
#   Slurm_PLUGIN_DIR  Its plugin folder, relative to that prefix.

set(SLURM_SOURCE_DIR "" CACHE PATH "Slurm's source tree or tarball, of exactly the version that you run")
set(SLURM_PREFIX "" CACHE PATH "Where Slurm is installed")
option(PRIORITY_STUB_LIBSLURM "Build a package for a Slurm that is not installed here" OFF)
set(slurm_oldest 22.05)
set(slurm_newest 26.05)

# Sets OUT to the first group of PATTERN in FILE, or to nothing.
function(slurm_read file pattern out)
  set(${out} "" PARENT_SCOPE)
  if(EXISTS "${file}")
    file(STRINGS "${file}" line REGEX "${pattern}" LIMIT_COUNT 1)
    if(line MATCHES "${pattern}")
      set(${out} "${CMAKE_MATCH_1}" PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Sets OUT to the version in a slurm_version.h, spelt as Slurm does.
function(slurm_header_version header out)
  slurm_read("${header}" "^#define SLURM_VERSION_NUMBER +(0x[0-9a-fA-F]+)" number)
  math(EXPR major "${number} >> 16")
  math(EXPR minor "100 + ((${number} >> 8) & 255)")
  math(EXPR micro "${number} & 255")
  string(SUBSTRING ${minor} 1 2 minor)
  set(${out} ${major}.${minor}.${micro} PARENT_SCOPE)
endfunction()

function(slurm_require_supported version where)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" release "${version}")
  if(release VERSION_LESS slurm_oldest)
    message(FATAL_ERROR "Slurm ${version} in ${where} is not supported: "
                        "this release needs Slurm ${slurm_oldest} or later.")
  elseif(release VERSION_GREATER slurm_newest)
    message(WARNING "Slurm ${version} in ${where} is newer than ${slurm_newest}, the last that "
            "this release was tested with. Before you rely on it, run the tests against it:\n"
            "  packaging/quickstart.sh --slurm-source TREE --slurm-prefix DIR cluster-test\n"
            "See \"Testing against your own Slurm\" in docs/platforms.md.")
  endif()
endfunction()

# Unpacks the headers, and points SLURM_SOURCE_DIR at them. They keep the archive's old times, so
# each archive has a folder of its own: otherwise nothing would be compiled again.
function(slurm_unpack archive)
  file(SHA1 "${archive}" digest)
  set(folder ${PROJECT_BINARY_DIR}/slurm-source/${digest})
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND ${CMAKE_COMMAND} -E tar xf "${archive}" -- */META *.h *.h.in
                  WORKING_DIRECTORY ${folder} RESULT_VARIABLE failed ERROR_VARIABLE why)
  file(GLOB meta ${folder}/*/META)
  if(failed OR NOT meta)
    message(FATAL_ERROR "SLURM_SOURCE_DIR=${archive} is not a tarball of Slurm, or is cut short.\n"
                        "${why}")
  endif()
  cmake_path(GET meta PARENT_PATH tree)
  set_property(CACHE SLURM_SOURCE_DIR PROPERTY VALUE "${tree}")
endfunction()

# Defines slurm::internal, and sets Slurm_VERSION.
function(slurm_find_internal tree)
  if(NOT EXISTS "${tree}/META" OR NOT EXISTS "${tree}/src/slurmctld/slurmctld.h")
    message(FATAL_ERROR "SLURM_SOURCE_DIR=${tree} is not a Slurm source tree: "
                        "it lacks META or src/slurmctld/slurmctld.h.")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${tree}/META")
  foreach(part Major Minor Micro)
    slurm_read("${tree}/META" "^[ \t]*${part}:[ \t]*([0-9]+)" ${part})
  endforeach()
  set(Slurm_VERSION ${Major}.${Minor}.${Micro} PARENT_SCOPE)
  slurm_require_supported(${Major}.${Minor}.${Micro} "${tree}")

  # Stand-ins for the two headers that ./configure writes. A configured tree's own come first.
  # No record that the plugin reads depends on config.h.
  set(generated ${PROJECT_BINARY_DIR}/slurm-headers)
  math(EXPR number "(${Major} << 16) + (${Minor} << 8) + ${Micro}" OUTPUT_FORMAT HEXADECIMAL)
  file(READ "${tree}/slurm/slurm_version.h.in" text)
  string(REPLACE "#undef SLURM_VERSION_NUMBER" "#define SLURM_VERSION_NUMBER ${number}"
                 text "${text}")
  file(CONFIGURE OUTPUT ${generated}/slurm/slurm_version.h CONTENT "${text}" @ONLY)
  file(CONFIGURE OUTPUT ${generated}/config.h CONTENT "")

  add_library(slurm::internal INTERFACE IMPORTED GLOBAL)
  target_include_directories(slurm::internal INTERFACE "${tree}" ${generated})
  # Otherwise the headers' lock assertions call functions that a release build does not export.
  target_compile_definitions(slurm::internal INTERFACE NDEBUG)
endfunction()

set(Slurm_VERSION "")
set(Slurm_PREFIX "${SLURM_PREFIX}")
if(EXISTS "${SLURM_SOURCE_DIR}" AND NOT IS_DIRECTORY "${SLURM_SOURCE_DIR}")
  slurm_unpack("${SLURM_SOURCE_DIR}")
endif()
if(SLURM_SOURCE_DIR)
  slurm_find_internal("${SLURM_SOURCE_DIR}")
  if(NOT Slurm_PREFIX)
    slurm_read("${SLURM_SOURCE_DIR}/config.h" "^#define SLURM_PREFIX \"(.*)\"" Slurm_PREFIX)
  endif()
endif()
if(PRIORITY_STUB_LIBSLURM)
  if(NOT SLURM_SOURCE_DIR)
    message(FATAL_ERROR "PRIORITY_STUB_LIBSLURM needs SLURM_SOURCE_DIR.")
  endif()
  include(StubLibslurm)
  slurm_stub_api("${SLURM_SOURCE_DIR}")
  # Slurm's own packaging overrides the prefix that a bare tree is configured with.
  set(Slurm_PREFIX "${SLURM_PREFIX}")
  if(NOT Slurm_PREFIX)
    set(Slurm_PREFIX /usr)
  endif()
  set(Slurm_FOUND TRUE)
  return()
endif()
if(SLURM_PREFIX AND NOT IS_DIRECTORY "${SLURM_PREFIX}")
  message(FATAL_ERROR "SLURM_PREFIX=${SLURM_PREFIX} does not exist.")
endif()

# Searched afresh each time, so that a changed prefix or an upgraded Slurm is noticed.
set(slurm_library_folders lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib)
set(slurm_prefixes "${Slurm_PREFIX}")
if(NOT Slurm_PREFIX)
  set(slurm_prefixes ${CMAKE_PREFIX_PATH} /usr/local /usr)
endif()
set(Slurm_PLUGIN_DIR "")
set(Slurm_LIBRARY "")
foreach(prefix IN LISTS slurm_prefixes)
  foreach(folder IN LISTS slurm_library_folders)
    foreach(name slurm slurm-wlm)
      if(NOT Slurm_PLUGIN_DIR AND EXISTS "${prefix}/${folder}/${name}/priority_multifactor.so")
        set(Slurm_PLUGIN_DIR ${folder}/${name})
      endif()
    endforeach()
    if(NOT Slurm_LIBRARY AND EXISTS "${prefix}/${folder}/libslurm.so")
      set(Slurm_LIBRARY "${prefix}/${folder}/libslurm.so")
    endif()
  endforeach()
  # Debian's and Ubuntu's libslurm-dev comes without the plugins, but the library names their folder.
  if(Slurm_LIBRARY AND NOT Slurm_PLUGIN_DIR)
    file(STRINGS "${Slurm_LIBRARY}" named REGEX "^/usr/lib/[^/]+/slurm-wlm$" LIMIT_COUNT 1)
    string(REGEX REPLACE "^/usr/" "" Slurm_PLUGIN_DIR "${named}")
  endif()
  if(Slurm_PLUGIN_DIR OR Slurm_LIBRARY)
    set(Slurm_PREFIX "${prefix}")
    break()
  endif()
endforeach()

if(Slurm_LIBRARY AND EXISTS "${Slurm_PREFIX}/include/slurm/slurm.h")
  set(slurm_header "${Slurm_PREFIX}/include/slurm/slurm_version.h")
  if(NOT EXISTS "${slurm_header}")  # before 21.08
    set(slurm_header "${Slurm_PREFIX}/include/slurm/slurm.h")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${slurm_header}")
  slurm_header_version("${slurm_header}" slurm_installed)
  if(NOT Slurm_VERSION)
    slurm_require_supported(${slurm_installed} "${Slurm_PREFIX}")
  endif()
  if(Slurm_VERSION AND NOT Slurm_VERSION VERSION_EQUAL slurm_installed)
    set(slurm_mismatch "${SLURM_SOURCE_DIR} is Slurm ${Slurm_VERSION}, but ${Slurm_PREFIX} has "
                       "${slurm_installed}. A plugin loads only into the version it was built for.")
    if(SLURM_PREFIX)
      message(FATAL_ERROR ${slurm_mismatch})
    endif()
    # Building ahead of an upgrade is fine, but nothing of the old installation may be used.
    message(WARNING ${slurm_mismatch} " Set SLURM_PREFIX to the matching installation, or build a "
            "package for a Slurm that is not installed yet with -DPRIORITY_STUB_LIBSLURM=ON.")
    set(Slurm_PREFIX "")
    set(Slurm_PLUGIN_DIR "")
  else()
    set(Slurm_VERSION ${slurm_installed})
    add_library(slurm::api SHARED IMPORTED GLOBAL)
    set_target_properties(slurm::api PROPERTIES IMPORTED_LOCATION "${Slurm_LIBRARY}")
    target_include_directories(slurm::api INTERFACE "${Slurm_PREFIX}/include")
  endif()
endif()

file(CONFIGURE OUTPUT slurm-prefix CONTENT "${Slurm_PREFIX}")  # for quickstart.sh
if(Slurm_VERSION)
  set(Slurm_FOUND TRUE)
else()
  set(Slurm_FOUND FALSE)
endif()
