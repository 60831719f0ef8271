# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian, where this script fetches what it needs, and other systems, where it only says what.

os_release() { sed -n "s/^$1=//p" /etc/os-release 2>/dev/null | tr -d \"\'; }

# Debian's testing and unstable have no number.
on_debian() {
  local version
  version=$(os_release VERSION_ID)
  [[ $(os_release ID) == debian ]] && ((${version:-99} >= 12))
}

# need_debian COMMAND: elsewhere, ends with what to do instead.
need_debian() {
  ! on_debian || return 0
  cat >&2 <<END
quickstart.sh: '$1' needs Debian 12 or 13, and this is $(os_release PRETTY_NAME). Here you can:

  Install           From the release tarball. docs/install.md has the few commands for RHEL and
                    its rebuilds, Ubuntu, slurm-smd, and a Slurm under its own prefix.
  Test your Slurm   packaging/quickstart.sh --slurm-source TREE --slurm-prefix DIR cluster-test
  See the demo      packaging/quickstart.sh --slurm-source TREE --slurm-prefix DIR demo
  Test the code     packaging/quickstart.sh unit-test

Or run '$1' in a Debian container. One that starts a cluster must be privileged:

  podman run --rm --privileged -v "$top:/src" debian:12 \\
      sh -c 'apt-get update && /src/packaging/quickstart.sh $1'
END
  exit 1
}

# Prints the Python that can run the tests. On RHEL, python3 itself is too old.
find_python() {
  local candidate
  for candidate in /usr/bin/python3 python3 python3.1{4,3,2,1}; do
    "$candidate" -c 'import sys, pytest, xdist; sys.exit(sys.version_info < (3, 11))' \
      2>/dev/null && command -v "$candidate" && return
  done
  return 1
}

# need_programs PROGRAM...: on another system than Debian, names all that are missing, and Python's
# test tools too. Sets `python`.
need_programs() {
  ! on_debian || return 0
  local program missing=()
  for program; do command -v "$program" >/dev/null || missing+=("$program"); done
  python=$(find_python) || missing+=("Python 3.11 or later with pytest and pytest-xdist")
  ((${#missing[@]} == 0)) || die "install these first; docs/platforms.md names their packages:$(
    printf '\n  %s' "${missing[@]}")"
}
