#!/usr/bin/env bash
# Checks word F1 against the azure-ai-evaluation package, which it installs
# unless WARRANT_TEST_PYTHON names a Python that has it.
set -euo pipefail

venv=${WARRANT_CI_TOOLS:-$HOME/.cache/warrant-ci}/azure-ai-evaluation
if [ -z "${WARRANT_TEST_PYTHON:-}" ]; then
	export WARRANT_TEST_PYTHON=$venv/bin/python
	if [ ! -e "$venv/complete" ]; then
		python3 -m venv "$venv"
		"$venv/bin/pip" -q install azure-ai-evaluation==1.18.10
		touch "$venv/complete"
	fi
fi
cd interop
WARRANT_TEST_REQUIRE=1 go test -count=1 -v ./f1
