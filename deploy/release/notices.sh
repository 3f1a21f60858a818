#!/bin/sh
# Prints the licences and notices of all that the programs and the dashboard are built from. It fails if one has none.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each line of the list has a name and a folder.
echo "Go $(go env GOROOT)" > "$work/list"
for system in linux darwin windows; do
  GOOS=$system CGO_ENABLED=1 go list -deps -tags desktop,production,webkit2_41 \
    -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' \
    ./crewd/cmd/axcrew ./agentd/cmd/ax ./desktop/cmd/axcrew-desktop >> "$work/list"
done
cp desktop/ui/package.json desktop/ui/package-lock.json "$work"
npm --prefix "$work" ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund >&2
npm --prefix "$work" ls --omit=dev --all --parseable | sed -n 's|.*/node_modules/\(.*\)|\1 &|p' >> "$work/list"

echo "AXCrew includes the following software, each under its own terms."
LC_ALL=C sort -u "$work/list" | while read -r name dir; do
  printf '\n\n======== %s ========\n\n' "$name"
  find -H "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) ! -name '*.go' |
    LC_ALL=C sort > "$work/files"
  # A package without such a file may still name its terms.
  [ -s "$work/files" ] || grep '"license": ' "$dir/package.json" || { echo "$name has no licence in $dir" >&2; exit 1; }
  while read -r file; do cat "$file"; done < "$work/files"
done
