#!/usr/bin/env bash
# Runs the help desk's core cases once on a real model, in an Ollama of its own.
set -euo pipefail

OLLAMA_PORT=${OLLAMA_PORT:-$((10000 + RANDOM % 1000))} exec scripts/real-model.sh --short
