# SPDX-License-Identifier: GPL-2.0-or-later
# Puts the report's page, its script and Chart.js into one string literal: report_page.inc.
set(page_parts ${CMAKE_CURRENT_LIST_DIR}/report.html ${CMAKE_CURRENT_LIST_DIR}/report.js)
set(chart "")
if(CHART_JS)
  list(APPEND page_parts ${CHART_JS})
  file(READ ${CHART_JS} chart)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_parts})

file(READ ${CMAKE_CURRENT_LIST_DIR}/report.html page)
file(READ ${CMAKE_CURRENT_LIST_DIR}/report.js script)
string(REPLACE "@REPORT_JS@" "${script}" page "${page}")
string(REPLACE "@CHART_JS@" "${chart}" page "${page}")
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"report(@page@)report\"\n" @ONLY)
