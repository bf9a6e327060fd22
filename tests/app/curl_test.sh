#!/usr/bin/env bash
# Uses onehop as a newcomer does: default settings, the private node, and a blob of 1 GiB.
#
# usage: curl_test.sh ONEHOP
set -euo pipefail

work=$(mktemp --directory)
cd "$work"
"$1" serve --listen 127.0.0.1:0 2>log &
server=$!
trap 'kill "$server"; wait "$server"; cat log; rm -rf "$work"' EXIT
until address=$(grep --only-matching --perl-regexp 'ready: .*http://\K.*' log); do
  kill -0 "$server"
  sleep 0.2
done

gibibyte() { head --bytes 1G /dev/zero | openssl enc -aes-128-ctr -K "$(printf %032d 1)" -iv "$(printf %032d 0)"; }
sum() { openssl sha256 -r | cut --delimiter ' ' --fields 1; }
fetch() { curl --fail --silent --show-error "$@"; }

# From a pipe, curl sends chunks and waits for "100 Continue".
id=$(gibibyte | sum)
gibibyte | fetch --upload-file - "$address/v1/blobs/large/$id" | jq --exit-status '.size == 1073741824'
[[ $(fetch "$address/v1/blobs/large/$id" | sum) == "$id" ]]
[[ $(fetch --range 1073000000- "$address/v1/blobs/large/$id" | sum) == $(gibibyte | tail --bytes 741824 | sum) ]]
