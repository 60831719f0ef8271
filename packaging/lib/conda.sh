# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Compilers and libraries of other systems, from conda-forge, to test against.

# conda_environment NAME ARGUMENT...: creates build/conda/NAME, unless it is there.
conda_environment() {
  local name=$1 folder=$build/conda/$1
  shift
  [[ ! -e $folder/complete ]] || return 0
  say "Installing $* from conda-forge in ${folder#"$top"/}"
  rm -rf "$folder"
  quietly "conda-$name" nice micromamba create --yes --prefix "$folder" --override-channels \
    --channel conda-forge "$@"
  touch "$folder/complete"
}

# The oldest that we build with: EL9's GCC and libstdc++, EL8's glibc, and the first CMake that
# CMakeLists.txt allows. Without micromamba, the tests use Debian's and say what they skip.
make_el8_tools() {
  command -v micromamba >/dev/null && [[ $(uname -m) == x86_64 ]] || return 0
  conda_environment el8 gxx_impl_linux-64=11 libstdcxx-ng=11 sysroot_linux-64=2.28 cmake=3.20 zlib
  # This compiler would write its own folder into all that it links.
  sed -i 's/ %{!static:-rpath [^}]*}//' "$build"/conda/el8/lib/gcc/*/*/specs
}

# fmt_test [VERSION...]: runs the tests too, since versions also differ in what they print.
fmt_test() {
  local version versions=("$@") folder=$build/fmt
  (($#)) || versions=(6 12)
  command -v micromamba >/dev/null || die "fmt-test needs micromamba"
  prepare "${unit_test_packages[@]}" "${pytest_packages[@]}"
  for version in "${versions[@]}"; do
    conda_environment "fmt-$version" --no-deps "fmt=$version"
    say "Testing with fmt $version"
    configure "$folder" -DCMAKE_BUILD_TYPE=Debug \
      -Dfmt_DIR="$build/conda/fmt-$version/lib/cmake/fmt"
    compile "$folder"
    ctest --test-dir "$folder" --output-on-failure
    LAB_BUILD_DIR=$folder run_cli_tests
  done
}
