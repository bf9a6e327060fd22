#!/usr/bin/env bash
# Installs the client, builds a copy of the example against it outside the checkout, and runs that on a real node.
#
# usage: example_test.sh BUILD_DIR EXAMPLE_DIR [CMAKE OPTION...]
set -euo pipefail

build=$1
work=$(mktemp --directory)
# The node starts while the example compiles.
exec {description}< <(exec "$build/onehop-cluster" --quick --heap 512M)
cluster=$!
trap 'kill "$cluster"; wait "$cluster"; rm -rf "$work"' EXIT

cmake --install "$build" --component client --prefix "$work/prefix" >/dev/null
cp --recursive "$2" "$work/example"
cmake -S "$work/example" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" "${@:3}"
cmake --build "$work/build"

read -r -u "$description" nodes
"$work/build/songs" "$(jq --raw-output '.nodes[0] | "\(.address):\(.port)"' <<<"$nodes")" >"$work/output"
diff - "$work/output" <<'END'
1959 My Baby Just Cares for Me
1965 Feeling Good
END
