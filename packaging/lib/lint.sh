# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The linters, over every file that git knows or would add.

# each_file PATTERN... -- COMMAND...: runs the command on the matching files.
each_file() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  shift
  say "$1"
  git -c safe.directory="$top" ls-files -z --cached --others --exclude-standard -- \
    "${patterns[@]}" | xargs -0r nice "$@"
}

# Parsing the libraries' headers is most of clang-tidy's work, so it takes a whole target at once.
# With modules on, version 14 reads Slurm's headers a second time, and chokes on them.
tidy() {
  say clang-tidy
  configure "$build/lint" -DPRIORITY_WERROR=OFF
  sed -n 's/^ *"file": "\(.*\.c[px]*\)",\?$/\1/p' "$build/lint/compile_commands.json" | sort -u |
    xargs -d '\n' -n 1 -P "$(nproc)" nice -n 19 clang-tidy --quiet -p "$build/lint" \
      --config-file="$top/.clang-tidy" --extra-arg={-Xclang,-fno-cxx-modules} 2>&1 |
    sed '/^[0-9]* warnings\? generated/d'
}

# Debian's fmt lets these slips pass, and fmt 6 or 12 does not.
check_fmt_headers() {
  local faults
  faults=$(
    grep -rl '<fmt/core.h>' src plugin include test | sed 's|$|: use <fmt/format.h>, not core.h|'
    grep -rlZ 'fmt::join' src plugin include test | xargs -0r grep -L '<fmt/ranges.h>' |
      sed 's|$|: fmt::join needs <fmt/ranges.h>|'
  ) || true
  [[ -z $faults ]] || echo "$faults"
  [[ -z $faults ]]
}

lint() {
  local failed=()
  prepare "${unit_test_packages[@]}" "${lint_packages[@]}"
  cd "$top" || return
  each_file '*.cpp' '*.h' '*.c' -- clang-format --dry-run --Werror || failed+=(clang-format)
  # The parts in packaging/lib share their variables, so they are checked through quickstart.sh.
  each_file '*.sh' '*.bash' .ci/run ':!packaging/lib/*.sh' -- \
    shellcheck --check-sourced packaging/lib/in-root.sh || failed+=(shellcheck)
  each_file '*.py' -- flake8 || failed+=(flake8)
  MYPYPATH=test/cluster each_file '*.py' ':!*/test_*.py' ':!*/conftest.py' -- \
    mypy --strict --scripts-are-modules --cache-dir "$build/mypy" || failed+=(mypy)
  check_fmt_headers || failed+=(fmt-headers)
  tidy || failed+=(clang-tidy)
  ((${#failed[@]} == 0)) || die "findings from ${failed[*]}"
  echo "The linters found nothing."
}
