# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The test suites and other runs, one function each. A run_* function expects that all it needs
# has been installed and built; the function named after a command sees to that first.

python=/usr/bin/python3
export PYTHONPATH=$top/test/cluster PYTHONDONTWRITEBYTECODE=1 LAB_BUILD_DIR=$build

# prepare_lab [PACKAGE...]: all that a private cluster with our plugin needs.
prepare_lab() {
  need_programs cmake c++ ip munged mariadbd mariadb mariadb-install-db faketime
  need_root "A private cluster"
  build_products "${lab_packages[@]}" "$@"
  fetch_services
  if [[ -n $slurm_source ]]; then
    LAB_SLURM_PREFIX=$(<"$build/slurm-prefix")
    [[ -n $LAB_SLURM_PREFIX ]] || die "say where that Slurm is installed, with --slurm-prefix"
    export LAB_SLURM_PREFIX
  fi
}

# run_pytest FOLDER WORKERS [PYTEST...]: the tests in the folder, unless the arguments name some.
run_pytest() {
  local folder=$top/$1 workers=$2 argument
  shift 2
  for argument; do
    [[ $argument != *.py && $argument != *.py::* ]] || folder=''
  done
  "$python" -m pytest -q -n "$workers" ${folder:+"$folder"} "$@"
}

# Cluster tests mostly wait, so several run on each core.
run_cluster_tests() { run_pytest test/cluster $(($(nproc) > 4 ? 12 : 8)) "$@"; }

cluster_test() {
  prepare_lab "${pytest_packages[@]}"
  run_cluster_tests "$@"
}

run_unit_tests() {
  compile "$build"
  ctest --test-dir "$build" --verbose | sed -E 's/^[0-9]+: //'
}

run_cli_tests() { run_pytest test/cli 2 "$@"; }

# Needs no root, no network and no Slurm.
unit_test() {
  if ! can_write_build; then
    local own=${XDG_CACHE_HOME:-${HOME-}/.cache}/slurm-priority-custom/build-${top//\//-}
    [[ $own != "$build" ]] && mkdir -p "$own" 2>/dev/null || own=$(mktemp -d)
    say "You may not write to $build, so building in $own"
    [[ $CCACHE_DIR != "$build/ccache" ]] || unset CCACHE_DIR
    exec "${invocation[@]:0:${#invocation[@]}-$#-1}" --build-dir "$own" unit-test "$@"
  fi
  local packages=("${build_packages[@]}" "${unit_test_packages[@]}" "${pytest_packages[@]}")
  ((EUID != 0)) || packages+=("${cli_test_packages[@]}")  # without them, a few tests say so and skip
  install_missing "${packages[@]}"
  need_programs cmake c++
  configure "$build" -DBUILD_TESTING=ON
  run_unit_tests
  run_cli_tests "$@"
}

# run_sanitized SANITIZERS [PYTEST...]
run_sanitized() {
  local folder=$build/sanitize-${1%%,*}
  configure "$folder" -DPRIORITY_SANITIZE="$1" -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=Debug
  compile "$folder" priority_custom
  LAB_PLUGIN_DIR=$folder run_pytest test/cluster 4 -m sanitize "${@:2}"
}

sanitizer_test() {
  prepare_lab "${pytest_packages[@]}"
  run_sanitized address,undefined "$@"
  run_sanitized thread "$@"
}

# test_in_root SUITE [PYTEST...]: the cluster tests, on the Slurm of that Debian release.
test_in_root() {
  need_root "A Debian root"
  need_build_folder
  install_missing debootstrap
  make_root "$1"
  local enter=("$top/packaging/lib/in-root.sh" --checkout "$build/roots/$1")
  "${enter[@]}" dpkg --configure --pending  # in case the last run was interrupted
  "${enter[@]}" packaging/quickstart.sh --build-dir /build --debug cluster-test "${@:2}"
}

debian13_test() { test_in_root trixie "$@"; }

# By name, since "testing" moves on to the next release when this one comes out.
debian14_test() { test_in_root forky "$@"; }

install_test() {
  prepare_lab "${pytest_packages[@]}" "${packaging_packages[@]}" "${install_test_packages[@]}"
  run_install_tests "$@"
}

run_install_tests() {
  make_packages
  make_root "$(debian_codename)"
  run_pytest test/install 2 --ignore "$top/test/install/tarball" "$@"
}

tarball_test() {
  prepare_lab "${pytest_packages[@]}" "${packaging_packages[@]}" "${tarball_test_packages[@]}"
  run_tarball_tests "$@"
}

# In one process, since they share one build.
run_tarball_tests() {
  make_dist
  make_el8_tools
  run_pytest test/install/tarball 0 "$@"
}

# run_fuzzers SECONDS [SEED]: each starts from the inputs kept in test/fuzz/corpus, and its earlier
# finds. With no seed, each run tries other inputs.
run_fuzzers() {
  local folder=$build/fuzz fuzzer name seeds count=0
  configure "$folder" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DPRIORITY_FUZZ=ON
  compile "$folder" fuzzers
  while read -r fuzzer; do
    name=${fuzzer##*/}
    seeds=$top/test/fuzz/corpus/${name%_fuzzer}
    [[ -d $seeds ]] || seeds=''
    mkdir -p "$folder/corpus/$name"
    say "Fuzzing with $name for $1 s"
    quietly "$name" nice setarch --addr-no-randomize "$fuzzer" -max_total_time="$1" -timeout=60 \
      -seed="${2-0}" -artifact_prefix="$folder/$name-" "$folder/corpus/$name" ${seeds:+"$seeds"}
    tail -n 1 "$build/logs/$name.log"
    count=$((count + 1))
  done < <(find "$folder" -path "$folder/corpus" -prune -o -type f -name '*_fuzzer' -print | sort)
  ((count > 0)) || die "no fuzzer was built"
  echo "$count fuzzers found nothing in $1 s each."
}

fuzz() {
  [[ $# -le 1 && ${1:-60} =~ ^[1-9][0-9]*$ ]] || misuse "fuzz takes a number of seconds"
  prepare "${unit_test_packages[@]}" "${fuzz_packages[@]}"
  run_fuzzers "${1:-60}"
}

demo() {
  local argument
  for argument; do
    [[ $argument == --shell || -f $top/etc/$argument.conf ]] ||
      misuse "demo takes --shell and the name of an example in etc/, not '$argument'"
  done
  prepare_lab
  exec "$python" "$top/packaging/demo.py" "$@"
}

soak() {
  prepare_lab libfaketime
  exec "$python" "$top/test/cluster/soak.py" "$@"
}

bench() {
  prepare_lab "${unit_test_packages[@]}"
  compile "$build" benchmarks
  exec "$python" "$top/test/bench/run.py" "$@"
}
