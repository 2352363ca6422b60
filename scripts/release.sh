#!/usr/bin/env bash
# Builds release archives into dist/: scripts/release.sh [VERSION [OS/ARCH...]]
# It needs tar, zip and shasum.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:-$(git describe --tags --always --dirty)}
[ $# -gt 1 ] || set -- "$version" {linux,darwin,windows}/{amd64,arm64}
mkdir -p dist
for target in "${@:2}"; do
	export GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0
	name=warrant-$version-$GOOS-$GOARCH
	rm -rf "dist/$name" "dist/$name".*
	go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/warrant
	cp -R README.md CHANGELOG.md LICENSE docs deploy "dist/$name/"
	# The licences of the code that is linked in.
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/warrant | sort -u | while read -r module folder; do
		printf '\n==== %s\n\n' "$module"
		find "$folder" -maxdepth 1 -type f \( -iname '*licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +
	done >"dist/$name/THIRD-PARTY-NOTICES.txt"
	if [ "$GOOS" = windows ]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -rf "dist/$name"
done
cd dist
shasum -a 256 "warrant-$version"-* | tee SHA256SUMS
