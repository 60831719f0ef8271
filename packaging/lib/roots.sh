# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Minimal Debian systems under build/roots, from the machine's own mirror.

debian_mirror() {
  local uri
  uri=$(debian_sources | awk '$2 !~ /-/ && $1 ~ /debian/ { print $1; exit }')
  [[ -n $uri ]] || die "apt names no Debian mirror"
  if [[ $uri == mirror+file:* ]]; then  # a list of mirrors, as in Debian's cloud images
    uri=${uri#mirror+file:}
    uri=$(awk '/^[a-z]/ { print $1; exit }' "${uri%/}")
  fi
  echo "$uri"
}

# make_root SUITE: creates build/roots/SUITE, unless it is there.
make_root() {
  local suite=$1 root=$build/roots/$1 mirror proxy=''
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  [[ -z $proxy ]] || export http_proxy=${http_proxy:-$proxy}
  [[ ! -e $root/etc/bootstrapped ]] || return 0
  mirror=$(debian_mirror)
  say "Bootstrapping Debian $suite in ${root#"$top"/}"
  rm -rf --one-file-system "$root"
  mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/no-sync"
  # Debootstrap has no script named after a later release than its own, and sid's serves them all.
  quietly "debootstrap-$suite" nice unshare --mount --pid --fork --kill-child --mount-proc \
    debootstrap --variant=minbase "$suite" "$root" "$mirror" sid
  rm -f "$root"/var/cache/apt/archives/*.deb
  cp /etc/hosts "$root/etc/hosts"
  # A machine whose mirror is a snapshot has apt accept its old lists. The root has the same mirror.
  apt-config dump Acquire::Check-Valid-Until >"$root/etc/apt/apt.conf.d/50mirror"
  # Packages installed in it start no service.
  printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
  chmod +x "$root/usr/sbin/policy-rc.d"
  touch "$root/etc/bootstrapped"
}
