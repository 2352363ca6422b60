#!/usr/bin/env bash
# Checks the model protocols against the Go clients of OpenAI, Anthropic and Ollama.
set -euo pipefail

cd interop/vendors
# The root module's requirements may be newer than this module records.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp go.mod go.sum "$work"
go test -count=1 -mod=mod -modfile="$work/go.mod" ./...
