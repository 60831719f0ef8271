# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The release tarball: this tree, a spec file, and third_party/ from Debian's packages.

third_party=$build/third_party

# Gathers build/third_party, in the layout that packaging/cmake/Dependencies.cmake reads. The
# packages are unpacked afresh, since a slim system installs them without their licences.
gather_third_party() {
  [[ ! -d $third_party ]] || return 0
  say "Gathering the libraries' sources from Debian's packages"
  local work=$build/third_party.work package
  local packages=(libfmt-dev libexpected-dev libcli11-dev nlohmann-json3-dev libcsv-dev
    libjs-chart.js)
  rm -rf "$work"
  mkdir -p "$work"/{csv,new/{include,libcsv,chart.js,licenses}}
  unpack_packages "$work/root" "${packages[@]}"
  unpack_source "$work/csv" libcsv

  cp -rL "$work"/root/usr/include/{fmt,tl,CLI,nlohmann} "$work/new/include"
  cp "$work"/csv/{libcsv.c,csv.h} "$work/new/libcsv"
  cp -L "$work"/root/usr/share/javascript/chart.js/chart{,.min}.js "$work/new/chart.js"
  for package in "${packages[@]}"; do
    cp "$work/root/usr/share/doc/$package/copyright" "$work/new/licenses/$package.copyright"
  done
  # Debian's copyright files only point to these.
  cp /usr/share/common-licenses/{CC0-1.0,LGPL-2.1} "$work/new/licenses"
  private_apt --print-uris download "${packages[@]}" |
    awk '{ split($2, part, "_"); sub(/^[0-9]+%3a/, "", part[2]); print part[1], part[2] }' \
      >"$work/new/VERSIONS"
  mv "$work/new" "$third_party"
  rm -rf "$work"
}

make_dist() {
  [[ ! -d $top/third_party ]] || die "this tree is a release tarball already"
  need_build_folder
  install_missing scdoc xz-utils
  gather_third_party

  local version name tree page
  version=$(sed -n 's/^project(.* VERSION \([0-9.]*\) .*/\1/p' "$top/CMakeLists.txt")
  name=slurm-priority-custom-$version
  tree=$build/dist/$name
  rm -rf "$build/dist" "$build"/slurm-priority-custom-*.tar.gz
  mkdir -p "$tree"
  cp -r "$top"/{CMakeLists.txt,README.md,plugin,src,include,test,packaging,etc,docs} \
    "$third_party" "$tree"
  sed "s/@VERSION@/$version/; s/@DATE@/$(LC_ALL=C date -u '+%a %b %d %Y')/" \
    "$top/packaging/slurm-priority-custom.spec.in" >"$tree/slurm-priority-custom.spec"
  for page in "$tree"/docs/man/*.scd; do scdoc <"$page" >"${page%.scd}"; done

  tar -czf "$build/$name.tar.gz" -C "$build/dist" --sort=name --owner=0 --group=0 --numeric-owner \
    --mode=u+w,go=rX --exclude=__pycache__ --exclude='.*_cache' "$name"
  rm -rf "$build/dist"
  echo "$build/$name.tar.gz"
}
