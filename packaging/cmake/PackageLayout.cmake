# SPDX-License-Identifier: GPL-2.0-or-later
#
# Run by cpack on the installed files: fits them to the habits of each kind of package.

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(doc ${prefix}/share/doc/${CPACK_PACKAGE_NAME})

if(CPACK_GENERATOR STREQUAL DEB)
  if(CPACK_PRIORITY_SHLIBS)  # CPack has no variable for this program's options
    set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps -L${CPACK_PRIORITY_SHLIBS})
  endif()
  file(RELATIVE_PATH licence ${CPACK_PACKAGING_INSTALL_PREFIX}/share/doc/${CPACK_PACKAGE_NAME}/docs
       /usr/share/common-licenses/GPL-2)
  file(CREATE_LINK ${licence} ${doc}/docs/COPYING SYMBOLIC)  # Debian wants no second copy
  string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE ${doc}/changelog.Debian "\
${CPACK_PACKAGE_NAME} (${CPACK_DEBIAN_PACKAGE_VERSION}-1) local; urgency=low

  * Built from release ${CPACK_PACKAGE_VERSION}.

 -- ${CPACK_PACKAGE_CONTACT}  ${now}
")
  file(GLOB pages ${prefix}/share/man/man*/*)
  execute_process(COMMAND gzip -9n ${doc}/changelog.Debian ${pages} COMMAND_ERROR_IS_FATAL ANY)
elseif(CPACK_PRIORITY_PLUGIN_DIR MATCHES "^lib/.*slurm-wlm$")
  # Built against Debian's Slurm, but installed beside one from Slurm's own spec file.
  file(MAKE_DIRECTORY ${prefix}/lib64)
  file(RENAME ${prefix}/${CPACK_PRIORITY_PLUGIN_DIR} ${prefix}/lib64/slurm)
  file(REMOVE_RECURSE ${prefix}/lib)
endif()
