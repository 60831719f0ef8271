# SPDX-License-Identifier: GPL-2.0-or-later
#
# The .deb and the .rpm: `cpack -G DEB` or `cpack -G RPM` in the build folder. They have no scripts,
# and hold Slurm at the version that they were built for. For an RPM with a source package, and
# RHEL's compiler flags, see slurm-priority-custom.spec.in.

set(PRIORITY_DEB_SLURM "" CACHE STRING
    "The .deb that holds Slurm's plugins. By default Debian's, or else SchedMD's slurm-smd")
set(PRIORITY_RPM_SLURM slurm CACHE STRING "The .rpm that holds Slurm's plugins")
set(PRIORITY_PACKAGER "${PROJECT_NAME} maintainers <packages@${PROJECT_NAME}.invalid>"
    CACHE STRING "Who built the packages")

set(CPACK_PACKAGE_CONTACT ${PRIORITY_PACKAGER})
set(CPACK_PACKAGE_VENDOR ${PROJECT_NAME})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Slurm job priority plugin with site-written formulas")
set(CPACK_PACKAGE_DESCRIPTION "\
priority/custom replaces Slurm's priority/multifactor and lets a site write
its own policy as formulas. The spolicy command checks a policy, explains a
job's place and tries changes on the live queue or on past jobs.
This build loads only into Slurm ${Slurm_VERSION}.")
set(CPACK_PACKAGING_INSTALL_PREFIX ${CMAKE_INSTALL_PREFIX})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR DEB RPM)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackageLayout.cmake)
set(CPACK_PRIORITY_PLUGIN_DIR ${plugin_dir})

# Any Debian revision of this Slurm will do, so its security updates still install.
string(REGEX MATCH "^(.*)\\.([0-9]+)$" _ ${Slurm_VERSION})
math(EXPR next_micro "${CMAKE_MATCH_2} + 1")
set(next_version ${CMAKE_MATCH_1}.${next_micro})
set(slurm_deb slurm-smd)
if(plugin_dir MATCHES "slurm-wlm$")
  set(slurm_deb slurm-wlm-basic-plugins)
endif()
if(PRIORITY_DEB_SLURM)
  set(slurm_deb ${PRIORITY_DEB_SLURM})
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${slurm_deb} (>= ${Slurm_VERSION}), ${slurm_deb} (<< ${next_version}~)")
if(TARGET slurm::api)
  cmake_path(GET Slurm_LIBRARY PARENT_PATH CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS)
  file(REAL_PATH ${Slurm_LIBRARY} library)
  string(REGEX MATCH "\\.so\\.([0-9]+)" _ ${library})
  set(abi ${CMAKE_MATCH_1})
  # Debian packages libslurm apart, under a name with its ABI number.
  if(slurm_deb MATCHES "^slurm-wlm")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libslurm${abi} | libslurm${abi}t64")
  endif()
  # Otherwise dpkg-shlibdeps adds whichever package holds a libslurm on the build host.
  set(CPACK_PRIORITY_SHLIBS ${PROJECT_BINARY_DIR}/shlibs.local)
  file(WRITE ${CPACK_PRIORITY_SHLIBS} "libslurm ${abi}\n")
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_VERSION ${PROJECT_VERSION}+slurm${Slurm_VERSION})
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE 1.slurm${Slurm_VERSION})
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_LICENSE
    "GPL-2.0-or-later AND LGPL-2.1-or-later AND MIT AND BSD-3-Clause AND CC0-1.0")
set(CPACK_RPM_PACKAGE_GROUP "System Environment/Base")
set(CPACK_RPM_PACKAGE_REQUIRES "${PRIORITY_RPM_SLURM} = ${Slurm_VERSION}")
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
foreach(folder ${plugin_dir} lib64/slurm share/man share/man/man1 share/man/man5 share/man/man8
               share/bash-completion share/bash-completion/completions)
  list(APPEND CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION ${CMAKE_INSTALL_PREFIX}/${folder})
endforeach()

include(CPack)
