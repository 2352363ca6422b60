#!/usr/bin/env bash
# Usage: scripts/real-model.sh [--short]
#
# Runs the help desk's core cases on a real model, SmolLM2-135M-Instruct: three
# times each, alone and with the runtime's help, as smol and smol-plain on
# Ollama and as smol on llama.cpp. It fails unless every helped run has the
# right tools and a grounded answer. --short runs each case once, helped, on Ollama.
#
# It needs Go, micromamba, Python 3 and curl. It installs the rest under
# $WARRANT_CI_TOOLS, starts its own servers, and stops them.
#
#   OLLAMA_PORT, LLAMACPP_PORT  where the servers listen (default 21434, 28080)
#   THREADS                     for each server (default 1: on a busy machine, more is far slower)
#   OUT                         where results go (default: a temporary folder)
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
"") short= ;;
--short) short=1 ;;
*) echo "usage: $0 [--short]" >&2 && exit 2 ;;
esac
tools=${WARRANT_CI_TOOLS:-$HOME/.cache/warrant-ci}
work=$(mktemp -d)
out=${OUT:-$work}
threads=${THREADS:-1}
pids=()
stop() {
	for pid in ${pids[@]+"${pids[@]}"}; do { kill "$pid" && wait "$pid"; } 2>/dev/null || true; done
	rm -rf "$work"
}
trap stop EXIT
mkdir -p "$tools" "$out"

# conda_install FOLDER PROGRAM PACKAGE
conda_install() { [ -x "$tools/$1/bin/$2" ] || micromamba create -q -y -p "$tools/$1" -c conda-forge "$3"; }

# serve URL COMMAND... starts a server, and waits until the URL answers.
serve() {
	local url=$1
	shift
	if curl -s --noproxy '*' -m 5 -o /dev/null "$url"; then
		echo "another server already answers at $url: choose another port" >&2
		exit 1
	fi
	"$@" >"$work/server.log" 2>&1 &
	pids+=($!)
	for _ in $(seq 180); do # llama.cpp answers 503 while it loads
		! curl -fs --noproxy '*' -m 5 -o /dev/null "$url" || return 0
		kill -0 $! 2>/dev/null || break
		sleep 1
	done
	cat "$work/server.log" >&2
	exit 1
}

files=(config.json generation_config.json model.safetensors tokenizer.json tokenizer_config.json special_tokens_map.json vocab.json merges.txt)
download() {
	[ ! -e "$tools/smol/complete" ] || return 0
	[ -x "$tools/hf/bin/hf" ] || { python3 -m venv "$tools/hf" && "$tools/hf/bin/pip" -q install huggingface_hub; }
	"$tools/hf/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct "${files[@]}" --local-dir "$tools/smol" >/dev/null
	touch "$tools/smol/complete"
}

# smol-plain has the model's own template, so Ollama refuses tools for it. smol
# has one that lists tools, so Ollama accepts them. Neither was trained on tools.
import() {
	local ollama=$tools/ollama/bin/ollama
	printf 'FROM %s\nPARAMETER num_thread %s\n' "$tools/smol" "$threads" >"$work/plain"
	"$ollama" create smol-plain -f "$work/plain" >"$work/import.log" 2>&1 || { cat "$work/import.log" >&2 && exit 1; }
	"$ollama" create smol -f scripts/smol.Modelfile >"$work/import.log" 2>&1 || { cat "$work/import.log" >&2 && exit 1; }
}

warrant() { XDG_DATA_HOME=$work XDG_CACHE_HOME=$work "$work/bin/warrant" "$@"; }

# score NAME MODEL
score() {
	local core=(eval --agent "$work/desk" --tag core --model "$2") goal=(--out "$out/$1-helped" --min tools=1 --min grounded=1)
	if [ -n "$short" ]; then
		warrant "${core[@]}" "${goal[@]}" --repeat 1
	else
		warrant "${core[@]}" --bare --out "$out/$1-alone" && warrant "${core[@]}" "${goal[@]}" && warrant compare "$out/$1-alone" "$out/$1-helped"
	fi
}

go build -o "$work/bin/warrant" ./cmd/warrant
# The built-in help desk, with its replies capped: this model can ramble until its window is full.
warrant init "$work/desk" --from helpdesk >/dev/null 2>&1
awk '!/^maxTokens:/ { print } NR == 1 { print "maxTokens: 160" }' agents/helpdesk/agent.md >"$work/desk/agent.md"

conda_install ollama ollama 'ollama=0.24.0=cpu*'
download
export OLLAMA_HOST=127.0.0.1:${OLLAMA_PORT:-21434} OLLAMA_MODELS=$tools/models OLLAMA_NO_CLOUD=1
serve "http://$OLLAMA_HOST/api/version" "$tools/ollama/bin/ollama" serve
import
if [ -n "$short" ]; then
	score smol ollama:smol
	exit
fi

conda_install llama llama-server 'llama.cpp=9222=cpu*'
weights=$("$tools/ollama/bin/ollama" show smol --modelfile | sed -n 's/^FROM //p')
port=${LLAMACPP_PORT:-28080}
serve "http://127.0.0.1:$port/health" "$tools/llama/bin/llama-server" -m "$weights" --host 127.0.0.1 --port "$port" --jinja -t "$threads" -np 1
export LLAMACPP_BASE_URL=http://127.0.0.1:$port/v1

# The two servers work side by side.
score llamacpp llamacpp:smol >"$out/llamacpp.txt" 2>&1 &
beside=$!
pids+=($beside)
failed=0
score smol ollama:smol || failed=1
score smol-plain ollama:smol-plain || failed=1
wait $beside || failed=1
cat "$out/llamacpp.txt"
warrant compare rules "$out/smol-helped" --agent "$work/desk"
exit $failed
