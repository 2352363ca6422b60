#!/usr/bin/env bash
# Tests MCP against the official Python and TypeScript clients, Microsoft Agent
# Framework, the reference servers and the conformance suite, which it installs.
# Arguments go to `go test`. For the timings: mcp.sh -run '^$' -bench .
set -euo pipefail
cd "$(dirname "$0")/../../interop/mcp"

tools=${WARRANT_CI_TOOLS:-$HOME/.cache/warrant-ci}/mcp
mkdir -p "$tools"
# The conformance suite needs Node.js 22.
[ -x "$tools/node/bin/node" ] || micromamba create -q -y -p "$tools/node" -c conda-forge nodejs=22.22.3
export PATH=$tools/node/bin:$PATH
pins=$(cat package-lock.json requirements.txt | cksum)
if [ "$pins" != "$(cat "$tools/pins" 2>/dev/null)" ]; then
	cp package.json package-lock.json "$tools"
	(cd "$tools" && npm ci --ignore-scripts --no-audit --no-fund)
	python3 -m venv --clear "$tools/venv"
	"$tools/venv/bin/pip" -q --disable-pip-version-check install -r requirements.txt
	echo "$pins" >"$tools/pins"
fi

WARRANT_TEST_MCP=$tools WARRANT_TEST_REQUIRE=1 go test -count=1 -v "$@" .
