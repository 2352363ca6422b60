#!/usr/bin/env bash
# Runs the store, worker and server tests on a real PostgreSQL, Debian's.
set -euo pipefail

find_bin() { find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1; }
[ -n "$(find_bin)" ] || { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql; }
bin=$(find_bin)

data=$(mktemp -d)
as=
if [ "$(id -u)" = 0 ]; then # PostgreSQL refuses to run as root
	chown postgres "$data"
	as="runuser -u postgres --"
fi
port=${POSTGRES_PORT:-$((20000 + RANDOM % 10000))}
ctl="cd / && $as $bin/pg_ctl -s -w -D $data/db -l $data/log -o '-p $port -k $data -c listen_addresses=127.0.0.1 -c max_connections=200'"
trap 'sh -c "$ctl -m immediate stop" || true; rm -rf "$data"' EXIT
(cd / && $as "$bin/initdb" -A trust -U postgres -E UTF8 --locale=C -D "$data/db" >/dev/null)
sh -c "$ctl start"

export WARRANT_TEST_POSTGRES=postgres://postgres@127.0.0.1:$port/postgres WARRANT_TEST_REQUIRE=1
mapfile -t packages < <(grep -rl --include='*_test.go' --exclude-dir=interop 'internal/dbtest' . | xargs -n 1 dirname | sort -u)
go test -count=1 -skip '^TestChaos$' "${packages[@]}"
WARRANT_TEST_POSTGRES_RESTART="$ctl -m immediate restart" go test -count=1 -v -run '^TestChaos$' ./worker
