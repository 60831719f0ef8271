#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
set -euo pipefail

usage() {
  cat <<'END'
Usage: packaging/quickstart.sh [OPTION...] COMMAND [ARGUMENT...]

On Debian 12 or 13, each command installs the tools that it lacks. Slurm, munge and MariaDB are
only unpacked under build/ and run in private namespaces: the machine's own are never touched.
Elsewhere it installs nothing, and needs --slurm-source for all but unit-test.

  build                      Build the plugin, its companion and spolicy in build/.
  demo [NAME] [--shell]      Show the plugin at work in a throwaway cluster. NAME is an example
                             in etc/: grants, projects, gpu-lab, institute or no-database. With
                             --shell, stay in the cluster.
  dist                       Make the release tarball, which builds with no network, in build/.
  package                    Build a .deb and an .rpm in build/.
  unit-test [PYTEST...]      Run every test that needs no daemon. It needs no root either.
  test [--all] [--lint]      Run the unit, command-line and cluster tests. --all adds the packages,
                             Slurm 24.11, the sanitizers and fuzzing, and --lint the linters.
  cluster-test [PYTEST...]   Run the cluster tests alone.
  debian13-test [PYTEST...]  Run them on Debian 13's Slurm 24.11, in a root under build/.
  debian14-test [PYTEST...]  The same on Slurm 26.05, from Debian testing (forky).
  sanitizer-test [PYTEST...] Run those marked "sanitize" under ASan with UBSan, and under TSan.
  install-test [PYTEST...]   Test the packages, and installing from a clone.
  tarball-test [PYTEST...]   Test the release tarball and its RPM, with GCC 11 and glibc 2.28.
  fmt-test [VERSION...]      Run those of unit-test with other versions of fmt (default: 6, 12).
  lint                       Run clang-format, clang-tidy, shellcheck, flake8 and mypy.
  fuzz [SECONDS]             Run each fuzzer for that long (default 60).
  soak [ARGUMENT...]         Run real jobs through crashes and restarts; see soak --help.
  bench [ARGUMENT...]        Measure speed and memory; see bench --help.

Options:
  --slurm-source DIR         Use your own Slurm instead of Debian's: its source tree or tarball,
  --slurm-prefix DIR         and where it is installed, if not where the tree was configured for.
  --build-dir DIR            Use this folder instead of build/.
  --debug                    Do not optimise; that compiles sooner.
END
}

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$top/build
slurm_source='' slurm_prefix='' build_type=Release
invocation=("$top/packaging/quickstart.sh" "$@")
umask 022  # the private cluster's users must be able to read the build
export PATH=$PATH:/usr/sbin:/sbin

# shellcheck source=lib/common.sh
source "$top/packaging/lib/common.sh"

while [[ ${1-} == --* ]]; do
  [[ $1 != *=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    --help) break ;;
    --debug) build_type=Debug && shift && continue ;;
    --slurm-source) slurm_source=$(existing "$1" "a folder or a tarball" -e "${2-}") ;;
    --slurm-prefix) slurm_prefix=$(existing "$1" "a folder" -d "${2-}") ;;
    --build-dir) [[ -n ${2-} ]] || misuse "$1 needs a folder" && build=$(realpath -m "$2") ;;
    *) misuse "unknown option $1" ;;
  esac
  shift 2
done
[[ -z $slurm_prefix || -n $slurm_source ]] || misuse "--slurm-prefix needs --slurm-source"

# shellcheck source=lib/system.sh
source "$top/packaging/lib/system.sh"
# shellcheck source=lib/packages.sh
source "$top/packaging/lib/packages.sh"
# shellcheck source=lib/apt.sh
source "$top/packaging/lib/apt.sh"
# shellcheck source=lib/slurm.sh
source "$top/packaging/lib/slurm.sh"
# shellcheck source=lib/build.sh
source "$top/packaging/lib/build.sh"
# shellcheck source=lib/dist.sh
source "$top/packaging/lib/dist.sh"
# shellcheck source=lib/conda.sh
source "$top/packaging/lib/conda.sh"
# shellcheck source=lib/roots.sh
source "$top/packaging/lib/roots.sh"
# shellcheck source=lib/lint.sh
source "$top/packaging/lib/lint.sh"
# shellcheck source=lib/suites.sh
source "$top/packaging/lib/suites.sh"
# shellcheck source=lib/everything.sh
source "$top/packaging/lib/everything.sh"

command=${1-}
shift || true
case $command in
  build | dist | package | lint) (($# == 0)) || misuse "$command takes no arguments" ;;&
  build | package | demo | cluster-test | sanitizer-test | soak)
    [[ -n $slurm_source ]] || need_debian "$command" ;;&
  dist | test | debian1[34]-test | install-test | tarball-test | fmt-test | lint | fuzz | bench)
    need_debian "$command" ;;&
  build) build_products ;;
  dist) make_dist ;;
  package) make_packages ;;
  lint) lint ;;
  demo) demo "$@" ;;
  test) test_suites "$@" ;;
  unit-test | cluster-test | debian1[34]-test | sanitizer-test | install-test | tarball-test | \
    fmt-test)
    "${command/-/_}" "$@" ;;
  fuzz) fuzz "$@" ;;
  soak) soak "$@" ;;
  bench) bench "$@" ;;
  help | --help | -h) usage ;;
  '') usage >&2 && exit 2 ;;
  *) misuse "unknown command $command" ;;
esac
