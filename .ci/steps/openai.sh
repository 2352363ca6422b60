#!/usr/bin/env bash
# Talks to `warrant serve` with OpenAI's Python client, which it installs unless
# WARRANT_TEST_OPENAI_PYTHON names a Python that has it.
set -euo pipefail

cd interop
venv=${WARRANT_CI_TOOLS:-$HOME/.cache/warrant-ci}/openai
if [ -z "${WARRANT_TEST_OPENAI_PYTHON:-}" ]; then
	export WARRANT_TEST_OPENAI_PYTHON=$venv/bin/python
	if ! cmp -s openai/requirements.txt "$venv/installed"; then
		python3 -m venv "$venv"
		"$venv/bin/pip" -q install -r openai/requirements.txt
		cp openai/requirements.txt "$venv/installed"
	fi
fi
WARRANT_TEST_REQUIRE=1 go test -count=1 -v ./openai
