#!/bin/sh
# Writes what a release holds besides the programs into bin/release.
set -eu
out=bin/release
mkdir -p $out/extra $out/completions/bash $out/completions/zsh $out/completions/fish $out/completions/powershell

go build -ldflags='-s -w' -o $out/ ./crewd/cmd/axcrew ./agentd/cmd/ax
for program in axcrew ax; do
  $out/$program completion bash > $out/completions/bash/$program
  $out/$program completion zsh > $out/completions/zsh/_$program
  $out/$program completion fish > $out/completions/fish/$program.fish
  $out/$program completion powershell > $out/completions/powershell/$program.ps1
done

deploy/release/notices.sh > $out/NOTICES.txt

# A release's own installers know where it is published.
for installer in install.sh install.ps1; do
  sed "s|\(published *= *\)''|\1'${AX_RELEASE_URL:-}'|" deploy/$installer > $out/extra/$installer
done
