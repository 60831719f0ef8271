# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Messages and small helpers. The caller sets $top (the checkout) and $build.

say() { printf '==> %s\n' "$*"; }

die() {
  printf 'quickstart.sh: %s\n' "$*" >&2
  exit 1
}

need_root() {
  ((EUID == 0)) || die "$1 needs root: run this command with sudo"
}

# quietly LOG COMMAND...: keeps the command's output in build/logs/LOG.log; shows it on failure.
quietly() {
  local log=$build/logs/$1.log
  shift
  mkdir -p "$build/logs"
  "$@" >"$log" 2>&1 </dev/null && return
  tail -n 40 "$log" >&2
  die "$1 failed; all its output is in $log"
}
