# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's Slurm, munge and MariaDB, unpacked under build/deps and never installed, so that the
# machine's own stay untouched.

deps=$build/deps

# Prints the shared libraries that the named packages depend on and that only they may need:
# Slurm's, munge's and MariaDB's own always, others if the machine lacks them.
libraries_of() {
  private_apt --simulate --no-install-recommends -o Dir::State::Status=/dev/null install "$@" |
    awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /-perl$|^libperl/ { print $2 }' |
    while read -r library; do
      if [[ $library =~ slurm|munge|mariadb ]] ||
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$library" 2>/dev/null) != installed* ]]; then
        echo "$library"
      fi
    done
}

# unpack_once NAME PACKAGE...: the packages and their libraries, into build/deps/root.
unpack_once() {
  local name=$1 libraries program
  shift
  [[ ! -e $deps/$name.done ]] || return 0
  update_lists
  say "Unpacking $name into ${deps#"$top"/}"
  mapfile -t libraries < <(libraries_of "$@")
  unpack_packages "$deps/root" "$@" "${libraries[@]}"
  # Installing would make these links. Slurm's code asks by which name it was started.
  for program in "$deps"/root/usr/sbin/*-wlm; do
    [[ ! -e $program ]] || ln -sf "${program##*/}" "${program%-wlm}"
  done
  # These only log that a library is missing.
  rm -f "$deps"/root/usr/lib/*/slurm-wlm/mpi_pmix*
  touch "$deps/$name.done"
}

# Slurm's internal headers are only in its source package.
fetch_slurm_headers() {
  [[ ! -d $deps/slurm-source ]] || return 0
  say "Fetching Slurm's headers from Debian's source package"
  rm -rf "$deps/slurm-source.new"
  unpack_source "$deps/slurm-source.new" slurm-wlm --wildcards '*/META' '*.h' '*.h.in'
  mv "$deps/slurm-source.new" "$deps/slurm-source"
}

fetch_slurm() {
  unpack_once Slurm slurmctld slurmd slurmdbd slurm-client slurm-wlm-basic-plugins \
    slurm-wlm-mysql-plugin libslurm-dev
  fetch_slurm_headers
}

# Elsewhere than on Debian, the lab starts private copies of the machine's own programs.
fetch_services() {
  if ! on_debian; then
    export LAB_SERVICES_PREFIX=${LAB_SERVICES_PREFIX:-/usr}
    return
  fi
  unpack_once munge munge
  unpack_once MariaDB mariadb-server-core mariadb-client-core
  # Debian 12 has promtool only in the server's package.
  if [[ $(os_release VERSION_ID) == 12 ]]; then
    unpack_once promtool prometheus
  else
    unpack_once promtool promtool
  fi
}
