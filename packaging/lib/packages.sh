# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The Debian packages that each job installs. None may be a service, or part of Slurm, munge or
# MariaDB: slurm.sh unpacks those.

build_packages=(
  g++ cmake ninja-build ccache scdoc bzip2 xz-utils libfmt-dev libexpected-dev libcli11-dev
  nlohmann-json3-dev libcsv-dev zlib1g-dev libjs-chart.js
)
unit_test_packages=(libgtest-dev libgmock-dev librapidcheck-dev libmuparser-dev libbenchmark-dev)
lab_packages=(python3 iproute2)
pytest_packages=(python3-pytest python3-pytest-xdist libfaketime)
cli_test_packages=(chromium poppler-utils bash-completion man-db)
packaging_packages=(dpkg-dev file rpm)
install_test_packages=(git lintian debootstrap)
tarball_test_packages=(make rpmlint)
fuzz_packages=(clang libclang-rt-dev)
lint_packages=(git clang-format clang-tidy shellcheck flake8 mypy python3-pytest)
