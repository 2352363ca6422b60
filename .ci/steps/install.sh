#!/usr/bin/env bash
# Installs as a user would, from a clone and from a release archive, and uses
# the result outside the checkout. The macOS and Windows archives are only built.
set -euo pipefail
command -v zip >/dev/null || { apt-get update -qq && apt-get install -y -qq zip; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone -q "file://$PWD" "$scratch/warrant"
cd "$scratch/warrant"
GOBIN=$scratch/installed go install ./cmd/warrant
host=$(go env GOOS)/$(go env GOARCH)
scripts/release.sh v0.0.0-ci "$host" darwin/arm64 windows/amd64
tar -C "$scratch" -xzf "dist/warrant-v0.0.0-ci-${host/\//-}.tar.gz"

mkdir "$scratch/program" && cd "$scratch/program"
sed -n '/^```go$/,/^```$/{/^```/!p}' ../warrant/README.md >main.go
go mod init hello
go mod edit -replace example.com/warrant=../warrant
go mod tidy
go build
if go version -m hello | grep -Ei 'sqlite|pdf|pgx|river|opentelemetry'; then exit 1; fi

rm -rf "$scratch/warrant"
export XDG_DATA_HOME=$scratch/data XDG_CACHE_HOME=$scratch/cache WARRANT_MODEL=rules
for warrant in "$scratch"/installed/warrant "$scratch"/warrant-v0.0.0-ci-*/warrant; do
	"$warrant" ask "My VPN keeps dropping" | grep vpn.example.org
	"$warrant" completion bash | bash -n
done
"$warrant" --version | grep v0.0.0-ci
