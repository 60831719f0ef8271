# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Configuring and compiling.

# Variants of the build, and clones of it, compile much the same code.
export CCACHE_DIR=${CCACHE_DIR:-$build/ccache} CCACHE_BASEDIR=$top CCACHE_NOHASHDIR=1
export CCACHE_SLOPPINESS=locale,pch_defines,time_macros,include_file_mtime,include_file_ctime

# prepare [PACKAGE...]: all that a build needs, and those packages.
prepare() {
  need_build_folder
  install_missing "${build_packages[@]}" "$@"
  [[ -n $slurm_source ]] || fetch_slurm
}

# configure FOLDER [CMAKE_OPTION...]: does nothing if the options are those of the last time.
configure() {
  local folder=$1
  shift
  # Much of the work is the libraries' headers and templates, so each target is taken in one piece.
  local options=(
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
    -DPRIORITY_WERROR="${PRIORITY_WERROR:-OFF}" -DCMAKE_BUILD_TYPE="$build_type"
    -DCMAKE_CXX_FLAGS_DEBUG='-g1 -D_GLIBCXX_ASSERTIONS'
  )
  ! command -v ccache >/dev/null || options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  ! command -v ninja >/dev/null || local -x CMAKE_GENERATOR=Ninja
  if [[ -n $slurm_source ]]; then
    options+=(-DSLURM_SOURCE_DIR="$slurm_source" -DSLURM_PREFIX="$slurm_prefix")
  elif [[ -d $deps/slurm-source ]]; then
    options+=(-DSLURM_SOURCE_DIR="$deps/slurm-source" -DSLURM_PREFIX="$deps/root/usr"
      -DCMAKE_INSTALL_PREFIX=/usr)
  fi
  options+=("$@")
  [[ -e $folder/CMakeCache.txt && $(cat "$folder/options" 2>/dev/null) == "${options[*]}" ]] &&
    return
  rm -f "$folder/options"
  quietly "configure-${folder##*/}" cmake -S "$top" -B "$folder" "${options[@]}"
  sed -n '/^CMake Warning/,/^Call Stack/p' "$build/logs/configure-${folder##*/}.log" >&2
  echo "${options[*]}" >"$folder/options"
}

# compile FOLDER [TARGET...]: at low priority, so that tests running meanwhile keep their pace.
compile() {
  local folder=$1
  shift
  nice cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}"
}

# The main build, with the tests too if their libraries are there.
configure_main() {
  local tests=OFF
  if on_debian && [[ -z $(missing_packages "${unit_test_packages[@]}") ]]; then tests=ON; fi
  configure "$build" -DBUILD_TESTING=$tests
}

# build_products [PACKAGE...]
build_products() {
  prepare "$@"
  configure_main
  compile "$build" priority_custom spolicy manuals
}

make_packages() {
  build_products "${packaging_packages[@]}"
  say "Building the packages"
  rm -f "$build"/slurm-priority-custom*.{deb,rpm}
  (cd "$build" && quietly cpack nice cpack -G 'DEB;RPM')
  ls "$build"/slurm-priority-custom*.{deb,rpm}
}
