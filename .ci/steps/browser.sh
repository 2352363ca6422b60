#!/usr/bin/env bash
# Tests the server's pages in Chromium. It installs Debian's unless one is on the
# PATH or WARRANT_TEST_CHROMIUM names one. Arguments go to go test.
set -euo pipefail

if [ -z "${WARRANT_TEST_CHROMIUM:-}" ]; then
	if ! command -v chromium >/dev/null; then
		sudo=$([ "$(id -u)" = 0 ] || echo sudo)
		$sudo apt-get update -qq
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium fonts-liberation >/dev/null
	fi
	WARRANT_TEST_CHROMIUM=$(command -v chromium)
	export WARRANT_TEST_CHROMIUM
fi
cd interop/web
WARRANT_TEST_REQUIRE=1 go test -count=1 -v "$@" .
