# shellcheck shell=bash
# What tools/quickstart and tools/check share: Debian's packages, the build and the CUDA parts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${CXO_BUILD_DIR:-$root/build}

# pip and its certificates are for `cxo setup`.
# shellcheck disable=SC2034  # The scripts that source this file use it.
build_packages=(
  ca-certificates clang-22 cmake g++ libboost-context1.81-dev libclang-22-dev libclang-cpp22-dev
  libcli11-dev libspdlog-dev libtomlplusplus-dev lld-22 llvm-22 llvm-22-dev ninja-build pkg-config
  python3 python3-pip
)

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root, and there is no sudo: $*"
  fi
}

# Debian 12 has LLVM 22 in its security archive, which a root made by debootstrap does not list.
find_llvm_packages() {
  local list=/etc/apt/sources.list.d/bookworm-security.list
  apt-cache show llvm-22-dev &>/dev/null && return
  grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release ||
    die "apt has no llvm-22-dev; add the repository of apt.llvm.org and run this again"
  say "adding Debian's security archive, which has LLVM 22, as $list"
  echo 'deb http://deb.debian.org/debian-security bookworm-security main' |
    as_root tee -a "$list" >/dev/null
  as_root apt-get -qq update
}

# Installs those of the packages that are missing, so it needs root only if one is.
install_packages() {
  local package missing=()
  command -v dpkg-query >/dev/null || die "this is not a Debian system; install the like of: $*"
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get -qq update || say "some package lists are out of date; trying with them"
  find_llvm_packages
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    -o Acquire::Retries=3 -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >&2
}

# configure CMAKE_OPTION...
configure() {
  local launcher=()
  command -v ccache >/dev/null && launcher=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  cmake -G Ninja -S "$root" -B "$build" --log-level=WARNING "${launcher[@]}" "$@" >&2
}

# build_cxo CMAKE_OPTION...
build_cxo() {
  say "building in $build"
  configure "$@"
  ninja -C "$build" -j "${CXO_JOBS:-$(nproc)}" >&2
}
