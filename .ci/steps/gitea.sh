#!/usr/bin/env bash
# Runs the ticket tests against a real Gitea, which it installs from conda-forge
# unless GITEA names the program.
set -euo pipefail

prefix=${WARRANT_CI_TOOLS:-$HOME/.cache/warrant-ci}/gitea
gitea=${GITEA:-$prefix/bin/gitea}
[ -x "$gitea" ] || micromamba create -q -y -p "$prefix" -c conda-forge gitea=1.25.5

data=$(mktemp -d)
pid=
trap '[ -z "$pid" ] || { kill "$pid"; wait "$pid"; } 2>/dev/null || true; rm -rf "$data"' EXIT
port=${GITEA_PORT:-$((20000 + RANDOM % 10000))}
cat >"$data/app.ini" <<INI
WORK_PATH = $data
RUN_USER = $(id -un)
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = $data/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
INI
run=("$gitea" -c "$data/app.ini")
fail() { cat "$data/log" >&2; exit 1; }
"${run[@]}" migrate >"$data/log" 2>&1 || fail
"${run[@]}" admin user create --username bot --random-password --email bot@example.test --must-change-password=false >"$data/log" 2>&1 || fail
token=$("${run[@]}" admin user generate-access-token -u bot --scopes write:issue,write:repository,write:user,write:misc --raw | tail -n 1)
"${run[@]}" web >"$data/log" 2>&1 &
pid=$!
curl -fs --noproxy '*' --retry 90 --retry-delay 1 --retry-connrefused -o /dev/null "http://127.0.0.1:$port/api/v1/version" || fail

WARRANT_TEST_GITEA=http://127.0.0.1:$port WARRANT_TEST_GITEA_TOKEN=$token go test -count=1 -run Gitea -v ./ticket
