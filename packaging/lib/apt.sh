# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian packages, through package lists of our own: the machine's apt sources and lists stay as
# they are.

apt_dir=$build/apt

debian_codename() { os_release VERSION_CODENAME; }

# Prints "URI SUITE" for each of the machine's sources that carries this Debian release's main.
debian_sources() {
  local suites
  suites="^($(debian_codename)|stable|oldstable)(-updates|-security)?\$"
  # shellcheck disable=SC2016  # apt expands these
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
    'Created-By: Packages' 'Component: main' |
    awk -v suites="$suites" '$2 ~ suites && !seen[$0]++'
}

private_apt() {
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -q \
    -o Dir::Etc::SourceList="$apt_dir/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$apt_dir/lists" -o Dir::Cache="$apt_dir/cache" \
    -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 \
    -o DPkg::Lock::Timeout=600 "$@"
}

# Fetches the package lists, unless that was done in the last hour.
update_lists() {
  [[ -z $(find "$apt_dir/updated" -mmin -60 2>/dev/null) ]] || return 0
  say "Fetching Debian's package lists"
  mkdir -p "$apt_dir/lists/partial" "$apt_dir/cache/archives/partial"
  debian_sources | awk '{ print "deb", $0, "main"; print "deb-src", $0, "main" }' \
    >"$apt_dir/sources.list"
  [[ -s $apt_dir/sources.list ]] || die "apt has no source for this release's main component"
  # A third party's source may offer no source packages. What matters shows at the download.
  if private_apt update >"$apt_dir/update.log" 2>&1; then
    touch "$apt_dir/updated"
  else
    grep '^[EW]:' "$apt_dir/update.log" >&2
  fi
}

# Prints those of the named packages that are not installed.
missing_packages() {
  local known package
  known=$(dpkg-query -W -f '<${db:Status-Status} ${Package}>' "$@" 2>/dev/null || true)
  for package; do
    [[ $known == *"<installed $package>"* ]] || echo "$package"
  done
}

# Installs those of the named tools and libraries that are missing.
install_missing() {
  local missing touched
  on_debian || return 0  # CMake, or need_programs, names what is missing
  mapfile -t missing < <(missing_packages "$@" | sort -u)
  ((${#missing[@]})) || return 0
  need_root "Installing ${missing[*]}"
  update_lists
  local install=(install --yes --no-install-recommends --no-remove "${missing[@]}")
  quietly apt-plan private_apt --simulate "${install[@]}"
  touched=$(awk '$1 == "Inst" && $2 ~ /slurm|munge|mariadb|mysql/ { print $2 }' \
    "$build/logs/apt-plan.log")
  [[ -z $touched ]] || die "installing ${missing[*]} would also change ${touched//$'\n'/ }"
  say "Installing ${missing[*]}"
  quietly apt-install private_apt "${install[@]}"
}

# unpack_packages FOLDER PACKAGE...: their files, with no script run and nothing registered.
unpack_packages() {
  local folder=$1 downloads=$apt_dir/downloads deb
  shift
  update_lists
  rm -rf "$downloads"
  mkdir -p "$downloads" "$folder"
  (cd "$downloads" && quietly apt-download private_apt download "$@")
  for deb in "$downloads"/*.deb; do dpkg-deb --extract "$deb" "$folder"; done
  rm -rf "$downloads"
}

# unpack_source FOLDER PACKAGE [TAR_ARGUMENT...]: the upstream part of a source package.
unpack_source() {
  local folder=$1 package=$2 downloads=$apt_dir/downloads
  shift 2
  update_lists
  rm -rf "$downloads"
  mkdir -p "$downloads" "$folder"
  (cd "$downloads" && quietly apt-source private_apt source --download-only --only-source "$package")
  tar -xf "$downloads"/*.orig.tar.*[^c] -C "$folder" --strip-components=1 --no-same-owner "$@"
  rm -rf "$downloads"
}
