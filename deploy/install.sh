#!/bin/sh
# Installs or upgrades axcrew and ax, on Linux or macOS.
#
#   AX_RELEASE_URL  where releases are, laid out as under https://github.com/OWNER/REPO/releases
#   AX_VERSION      such as 1.2.3; by default the latest
#   AX_INSTALL_DIR  by default ~/.local/bin, or /usr/local/bin for root
#
# Nothing happens before the last line, so a script that was cut off does nothing.
set -eu

# The copy in a release has that release's address here.
published=''

fail() {
  printf 'install.sh: %s\n' "$@" >&2
  exit 1
}

platform() {
  case $(uname -s) in
  Linux) os=linux ;;
  Darwin) os=darwin ;;
  *) fail "there is no release for $(uname -s). On Windows use install.ps1, and elsewhere build from source." ;;
  esac
  case $(uname -m) in
  x86_64 | amd64) echo "${os}_amd64" ;;
  aarch64 | arm64) echo "${os}_arm64" ;;
  *) fail "there is no release for $(uname -m). Build from source." ;;
  esac
}

# The checksums come from the same place as the programs, so the way there must be safe.
check_address() {
  [ -n "$releases" ] || fail 'set AX_RELEASE_URL to the address of the releases.'
  printf '%s\n' "$releases" | grep -Eq '^(https://|file://|http://(localhost|127\.0\.0\.1)(:[0-9]+)?(/|$))' ||
    fail "$releases is not encrypted. Set AX_RELEASE_URL to an https:// address."
}

# fetch PATH saves a release's file in the staging folder.
fetch() {
  curl --fail --silent --show-error --location --proto-redir '=https' --connect-timeout 30 --speed-time 60 \
    --output "$staging/${1##*/}" "$releases/$1" ||
    fail "cannot download $releases/$1" 'Nothing was installed. Check AX_RELEASE_URL and AX_VERSION, or try again.'
}

sha256() {
  if command -v sha256sum > /dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# download leaves the checked programs in the staging folder.
download() {
  if [ "$version" = latest ]; then fetch latest/download/SHA256SUMS; else fetch "download/v$version/SHA256SUMS"; fi
  line=$(tr -d '\r' < "$staging/SHA256SUMS" | grep -E "^[0-9a-f]{64} [ *]axcrew_[0-9A-Za-z.+-]+_$platform\.tar\.gz$" | head -n 1)
  [ -n "$line" ] || fail "SHA256SUMS lists no archive for $platform." 'Nothing was installed. Try another AX_VERSION.'

  # Its name gives the version, so a release that comes out just now cannot get mixed in.
  [ "$version" != latest ] || version=$(echo "$line" | cut -d _ -f 2)
  archive=axcrew_${version}_$platform.tar.gz
  fetch "download/v$version/$archive"
  [ "$(sha256 < "$staging/$archive")" = "${line%% *}" ] ||
    fail "$archive does not match its checksum." 'Nothing was installed. Try again, and tell the publisher if it stays so.'

  tar -xzof "$staging/$archive" -C "$staging" axcrew ax || fail "cannot unpack $archive." "Nothing was installed. Check that $dir has room."
  for program in axcrew ax; do
    chmod 755 "$staging/$program"
    "$staging/$program" --version > /dev/null || fail "$program does not run in $dir." 'Nothing was installed. Try another AX_INSTALL_DIR.'
    [ ! -d "$dir/$program" ] || fail "$dir/$program is a folder." 'Nothing was installed. Try another AX_INSTALL_DIR.'
  done
}

main() {
  releases=${AX_RELEASE_URL:-$published}
  releases=${releases%/}
  check_address
  version=${AX_VERSION:-latest}
  version=${version#v}
  platform=$(platform)
  command -v curl > /dev/null || fail 'this needs curl. Install it, and try again.'
  if [ "$(id -u)" = 0 ]; then dir=${AX_INSTALL_DIR:-/usr/local/bin}; else dir=${AX_INSTALL_DIR:-$HOME/.local/bin}; fi

  # Staged on the same file system, each program arrives by one rename, which also leaves a running one alone.
  { mkdir -p -- "$dir" && dir=$(CDPATH='' cd -- "$dir" && pwd) && staging=$(mktemp -d "$dir/.axcrew.XXXXXX"); } ||
    fail 'cannot write there. Set AX_INSTALL_DIR to a folder of your own.'
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 130' HUP INT TERM
  download
  trap '' HUP INT TERM
  mv -f "$staging/axcrew" "$staging/ax" "$dir"

  printf 'Installed axcrew and ax v%s in %s.\n' "$version" "$dir"
  case :$PATH: in
  *:"$dir":*) ;;
  *) printf '%s\n' "That is not on your PATH. Add this to your shell's profile:" "  export PATH=\"$dir:\$PATH\"" ;;
  esac
  echo 'Start a gateway with "axcrew up", or join one with "ax crew pair CODE".'
}

main
