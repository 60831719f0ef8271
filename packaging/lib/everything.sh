# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Several suites at once. Those that wait on daemons run beside those that compile.

lanes=()
stages=()

# stage NAME COMMAND...: runs it with its output in build/logs/NAME.log, and notes how it ended.
stage() {
  local name=$1 result=passed TIMEFORMAT='%0R s (CPU %0U + %0S s)' took
  shift
  { time {
    # In the background, since a command whose status is tested runs with `set -e` off.
    "$@" >"$build/logs/$name.log" 2>&1 </dev/null &
    wait $! || result=FAILED
  }; } 2>"$build/logs/$name.time"
  took=$(tail -n 1 "$build/logs/$name.time")
  echo "$result" >"$build/logs/$name.result"
  say "$name $result in $took, at $((SECONDS / 60)) min $((SECONDS % 60)) s"
}

# lane NAME...: runs those stages in turn, in the background, in a process group of their own.
lane() {
  (($#)) || return 0
  local name
  for name; do rm -f "$build/logs/$name.result"; done
  stages+=("$@")
  set -m
  (
    set +m
    for name; do stage "$name" "stage_${name//-/_}"; done
  ) &
  set +m
  lanes+=($!)
}

stop_lanes() {
  local lane
  for lane in "${lanes[@]}"; do kill -KILL -- "-$lane" 2>/dev/null || true; done
}

stage_lint() { lint; }
stage_unit() { run_unit_tests; }
stage_cli() { run_cli_tests; }
stage_cluster() { run_cluster_tests --durations=10; }
stage_asan() { run_sanitized address,undefined; }
stage_tsan() { run_sanitized thread; }
stage_fuzz() { run_fuzzers 10 1; }
stage_install() { run_install_tests; }
stage_tarball() { run_tarball_tests; }
stage_debian13() {
  cd "$top" || return
  debian13_test -n 4 test/cluster/test_{compare,reconfigure,installed,spolicy_status,job_kinds,gate}.py
}

# Shows what failed, then the lines with which each runner closed.
report() {
  local name failed=()
  for name in "${stages[@]}"; do
    grep -qsx passed "$build/logs/$name.result" && continue
    failed+=("$name")
    say "The end of ${build#"$top"/}/logs/$name.log"
    tail -n 300 "$build/logs/$name.log"
  done
  ((${#failed[@]} == 0)) || say "FAILED: ${failed[*]}"
  for name in "${stages[@]}"; do
    say "$name"
    grep -E '^(\[  (PASSED|FAILED|SKIPPED) +\] [0-9]|[0-9]+% tests passed|SKIPPED )' \
      "$build/logs/$name.log" || true
    [[ $name == unit ]] || tail -n 1 "$build/logs/$name.log"
  done
  ((${#failed[@]} == 0))
}

# test_suites [--all] [--lint]
test_suites() {
  local option all='' with_lint=''
  for option; do
    case $option in
      --all) all=1 ;;
      --lint) with_lint=lint ;;
      *) misuse "test takes only --all and --lint" ;;
    esac
  done
  need_root "Testing on private clusters"
  # One installation, before anything runs side by side.
  local packages=("${unit_test_packages[@]}" "${lab_packages[@]}" "${pytest_packages[@]}"
    "${cli_test_packages[@]}")
  [[ -z $all ]] || packages+=("${packaging_packages[@]}" "${install_test_packages[@]}"
    "${tarball_test_packages[@]}" "${fuzz_packages[@]}")
  [[ -z $with_lint ]] || packages+=("${lint_packages[@]}")
  prepare "${packages[@]}"
  prepare_lab

  say "Running the suites side by side; their output is in ${build#"$top"/}/logs"
  trap stop_lanes EXIT
  trap 'exit 130' INT TERM
  lane ${all:+debian13} ${with_lint:+lint}
  lane ${all:+asan tsan fuzz}
  lane unit cli ${all:+install}
  lane cluster ${all:+tarball}
  wait
  lanes=()
  report
}
