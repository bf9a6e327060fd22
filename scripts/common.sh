# shellcheck shell=bash
# Sourced by every script here.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0"; }

# build_dir PRESET
build_dir() {
  if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build/$1"; fi
}

# configure PRESET: only the first time, because Ninja configures again by itself when it must.
configure() {
  [[ -f $(build_dir "$1")/build.ninja ]] || (cd "$root" && cmake --preset "$1" --log-level=WARNING)
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  configure "$preset"
  cmake --build "$(build_dir "$preset")" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
}
