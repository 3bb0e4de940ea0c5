# shellcheck shell=bash
# Sourced by every command in hack/. Moves to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

readonly CACHE="${XDG_CACHE_HOME:-${HOME}/.cache}/lodestone"
# Debian's own, which sees Debian's python3-* packages.
readonly PYTHON="${LODESTONE_PYTHON:-/usr/bin/python3}"
export PYTHON

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Prints the comment that opens the running script.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$1"; }

# Runs a command while no other command of hack/ installs anything.
exclusively() {
  mkdir -p "${CACHE}"
  (
    flock 9
    "$@"
  ) 9>"${CACHE}/install.lock"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "this needs root, and there is no sudo: $*"
  fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -y -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3 "$@" >/dev/null
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! have apt-get; then
    say "There is no apt-get here. Assuming that you have the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    if [[ "$(dpkg-query -W -f '${db:Status-Status}' "${package}" 2>/dev/null)" != installed* ]]; then
      missing+=("${package}")
    fi
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt-get: ${missing[*]}"
  exclusively apt_get update || say "apt-get update failed; trying with the lists at hand"
  exclusively apt_get install --no-install-recommends "${missing[@]}"
}

need_build_packages() {
  # Debian 12's default Boost is 1.74, and conflicts with its 1.81.
  local boost=libboost-dev
  if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then boost=libboost1.81-dev; fi
  need_packages g++ cmake ninja-build pkg-config "${boost}" libabsl-dev libarchive-dev \
    libcli11-dev libcurl4-openssl-dev libgoogle-glog-dev libgrpc++-dev libprotobuf-dev \
    libre2-dev libssl-dev libyaml-dev prometheus-cpp-dev protobuf-compiler \
    protobuf-compiler-grpc rapidjson-dev
}

# What -DLODESTONE_TESTS=ON adds.
need_test_libraries() { need_packages libbenchmark-dev libgmock-dev libgtest-dev; }

# configure FOLDER [CMAKE_OPTION...]: options that a folder already has are kept.
configure() {
  local folder=$1 generator=()
  shift
  [[ -f "${folder}/CMakeCache.txt" ]] || generator=(-G Ninja)
  cmake -S . -B "${folder}" "${generator[@]}" --log-level=WARNING "$@" >/dev/null
}

# compile FOLDER TARGET...: one compiler for each core, as far as memory allows.
compile() {
  local folder=$1 cores gibibytes
  shift
  cores=$(nproc)
  gibibytes=$(awk '/^MemTotal/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
  cmake --build "${folder}" --target "$@" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < gibibytes ? cores : gibibytes))}"
}
