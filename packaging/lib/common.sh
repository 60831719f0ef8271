# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Messages and small helpers.

say() { printf '==> %s\n' "$*"; }

die() {
  printf 'quickstart.sh: %s\n' "$*" >&2
  exit 1
}

misuse() {
  printf 'quickstart.sh: %s; see --help\n' "$*" >&2
  exit 2
}

# existing OPTION WHAT TEST VALUE: prints the value as an absolute path, if `test TEST` takes it.
existing() {
  test "$3" "$4" || misuse "$1 needs $2, and '$4' is none"
  realpath "$4"
}

# need_root WHAT: unless we are root, starts the whole command again through sudo.
need_root() {
  ((EUID != 0)) || return 0
  command -v sudo >/dev/null || die "$1 needs root: run this command as root"
  say "$1 needs root: continuing with sudo"
  exec sudo -- "${invocation[@]}"
}

can_write_build() {
  mkdir -p "$build/logs" 2>/dev/null && [[ -w $build/logs ]] &&
    [[ ! -e $build/CMakeCache.txt || -w $build/CMakeCache.txt ]]
}

need_build_folder() { can_write_build || need_root "Writing to $build"; }

# quietly LOG COMMAND...: keeps the command's output in build/logs/LOG.log; shows it on failure.
quietly() {
  local log=$build/logs/$1.log
  shift
  "$@" >"$log" 2>&1 </dev/null && return
  tail -n 40 "$log" >&2
  die "that step failed; all its output is in $log"
}
