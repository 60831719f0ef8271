# SPDX-License-Identifier: GPL-2.0-or-later
add_subdirectory(unit)
add_subdirectory(bench)
add_subdirectory(fuzz)
