#!/usr/bin/env bash
# Installs the committed tree in both ways, outside the checkout. Each time, a user other than root stores a blob.
# It needs root, debootstrap and a Debian mirror, and takes minutes, so it is run by hand before a release.
#
# usage: tests/operation/install_check.sh [FOLDER]
#   FOLDER          a new one to work in, which is removed. With the same one each time, ccache helps
#   DEBIAN_MIRROR   in the environment, replaces deb.debian.org

source "$(dirname "$0")/../../scripts/common.sh"

case ${1:-} in -h | --help) usage && exit ;; esac
((EUID == 0)) || die "run this as root"
command -v debootstrap >/dev/null || die "install debootstrap first"
work=$(realpath -- "${1:-$(mktemp --dry-run)}")
mkdir --mode 755 "$work"
server=
trap '[[ -z $server ]] || ! kill "$server" || wait; rm -rf --one-file-system "$work"' EXIT

# store_a_blob COMMAND...: the command must become `onehop serve`.
store_a_blob() {
  local address id
  "$@" --listen 127.0.0.1:0 2>"$work/log" &
  server=$!
  until address=$(grep --only-matching --perl-regexp 'ready: .*http://\K.*' "$work/log"); do
    kill -0 "$server" || die "it did not start: $(<"$work/log")"
    sleep 0.5
  done
  (($(stat --format %u "/proc/$server") != 0)) || die "it runs as root"
  id=$(curl --fail --silent --data-binary "@$deb" "$address/v1/blobs/check" | jq --raw-output .id)
  curl --fail --silent "$address/v1/blobs/check/$id" | cmp - "$deb"
  say "user $(stat --format %u "/proc/$server") stored and returned $(stat --format %s "$deb") bytes"
  kill "$server"
  wait "$server"
  server=
}

# in_root COMMAND...: replaces this shell. The mounts end with the command.
in_root() {
  # shellcheck disable=SC2016
  exec env --ignore-environment PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive unshare --mount \
    sh -c 'mount --bind "$0" "$0" && mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" &&
           exec chroot "$0" "$@"' "$work/debian" "$@"
}

say "from a clone"
git clone --quiet "file://$root" "$work/clone"
"$work/clone/scripts/build"
cmake --install "$work/clone/build" --component server --prefix "$work/prefix" >/dev/null
deb=$work/onehop.deb
mv "$("$work/clone/scripts/package")" "$deb"
rm -rf "$work/clone"
install --directory --owner nobody "$work/home"
store_a_blob setpriv --reuid nobody --regid nogroup --clear-groups --reset-env \
  env --chdir "$work/home" "$work/prefix/bin/onehop" serve

say "from the package, in a new Debian root"
debootstrap --variant=minbase bookworm "$work/debian" "${DEBIAN_MIRROR:-http://deb.debian.org/debian}" >/dev/null
cp /etc/hosts "$work/debian/etc"
cp "$deb" "$work/debian"
(in_root sh -c 'apt-get -qq update && apt-get -qq install --no-install-recommends /onehop.deb >/dev/null')
read -r -a service < <(sed --quiet 's/^ExecStart=//p' "$work/debian/usr/lib/systemd/system/onehop.service")
store_a_blob in_root setpriv --reuid onehop --regid onehop --init-groups --no-new-privs "${service[@]}"

(in_root apt-get -qq purge onehop >/dev/null)
[[ -d $work/debian/var/lib/onehop/data && ! -e $work/debian/etc/onehop ]] || die "a purge must keep just the data"
say "both ways work"
