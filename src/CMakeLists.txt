# SPDX-License-Identifier: GPL-2.0-or-later
add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(control)
add_subdirectory(live)
add_subdirectory(analysis)
add_subdirectory(replay)
add_subdirectory(tune)
add_subdirectory(cli)
