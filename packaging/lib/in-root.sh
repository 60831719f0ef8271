#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: in-root.sh [--checkout] ROOT COMMAND...
# Runs the command in a Debian root. Its mounts and processes end with it. With --checkout, it
# starts in /src, which shows this checkout read-only.
set -euo pipefail

if (($$ != 1)); then
  exec unshare --mount --pid --fork --kill-child "$0" "$@"
fi

checkout=''
if [[ $1 == --checkout ]]; then
  checkout=$(dirname "$0")/../..
  shift
fi
root=$1
shift

mount --no-mtab --bind "$root" "$root"  # the lab can make only a mount point private
mount --no-mtab -t proc proc "$root/proc"
mount --no-mtab --rbind /dev "$root/dev"
mount --no-mtab --rbind /sys "$root/sys"
mkdir -p "$root/src"
[[ -z $checkout ]] || mount --no-mtab --bind -o ro "$checkout" "$root/src"

passed=()
for name in TERM http_proxy https_proxy no_proxy PRIORITY_WERROR; do
  [[ -z ${!name-} ]] || passed+=("$name=${!name}")
done
# No exec: this shell stays as process 1, which collects orphans.
chroot "$root" env -i -C /src PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
  DEBIAN_FRONTEND=noninteractive "${passed[@]}" "$@"
exit
