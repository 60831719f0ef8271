# SPDX-License-Identifier: GPL-2.0-or-later
#
# Lets a package be built from Slurm's source alone, as it must be before an upgrade. spolicy is
# linked with a stub that has the real libslurm's file name and functions. The stub is never
# installed, so the installed spolicy loads the real library.

# Defines slurm::api from the public headers in TREE, and sets Slurm_LIBRARY.
function(slurm_stub_api tree)
  file(GLOB headers "${tree}/slurm/slurm*.h")
  set(functions "")
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REGEX MATCHALL "slurm(db)?_[a-z0-9_]+ *\\(" found "${text}")
    list(APPEND functions ${found})
  endforeach()
  list(TRANSFORM functions REPLACE " *\\($" "")
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE "(.+)" "STUB(\\1)")
  list(JOIN functions "\n" functions)

  set(folder ${PROJECT_BINARY_DIR}/slurm-stub)
  file(CONFIGURE OUTPUT ${folder}/stub.c @ONLY CONTENT [[
#include <err.h>
#define STUB(name) void name(void) { errx(1, "this spolicy reads a cluster only once installed"); }
@functions@
]])

  # The library's number, as libtool works it out.
  slurm_read("${tree}/META" "^[ \t]*API_CURRENT:[ \t]*([0-9]+)" current)
  slurm_read("${tree}/META" "^[ \t]*API_AGE:[ \t]*([0-9]+)" age)
  math(EXPR number "${current} - ${age}")

  add_library(slurm_stub SHARED ${folder}/stub.c)
  set_target_properties(slurm_stub PROPERTIES
    OUTPUT_NAME slurm SOVERSION ${number} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_include_directories(slurm_stub SYSTEM INTERFACE
                             "${tree}" ${PROJECT_BINARY_DIR}/slurm-headers)
  add_library(slurm::api ALIAS slurm_stub)
  set(Slurm_LIBRARY ${folder}/libslurm.so.${number} PARENT_SCOPE)
endfunction()
