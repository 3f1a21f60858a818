#!/bin/sh
# macos.sh VERSION builds the desktop app on a Mac, for both processors, into bin/release/extra.
set -eu
version=${1#v}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
app=$work/AXCrew.app
mkdir -p "$app/Contents/MacOS" "$app/Contents/Resources" "$work/icon.iconset" bin/release/extra

# Wails needs this framework, and leaves it to its own build command to say so.
export CGO_ENABLED=1 MACOSX_DEPLOYMENT_TARGET=12.0 CGO_LDFLAGS='-framework UniformTypeIdentifiers'
for arch in amd64 arm64; do
  GOARCH=$arch go build -trimpath -tags desktop,production -o "$work/$arch" \
    -ldflags="-s -w -X github.com/axcrew/axcrew/proto.release=v$version" ./desktop/cmd/axcrew-desktop
done
lipo -create -output "$app/Contents/MacOS/axcrew-desktop" "$work/amd64" "$work/arm64"

cp desktop/ui/public/icon-512.png "$work/icon.iconset/icon_512x512.png"
iconutil --convert icns --output "$app/Contents/Resources/icon.icns" "$work/icon.iconset"
sed "s/@VERSION@/${version%%-*}/" deploy/desktop/Info.plist > "$app/Contents/Info.plist"
cp LICENSE "$app/Contents/Resources"
deploy/release/notices.sh > "$app/Contents/Resources/NOTICES.txt"

# Notifications need a signature, though not one that Apple knows.
codesign --force --sign - "$app"
ditto -c -k --keepParent "$app" "bin/release/extra/axcrew-desktop_${version}_darwin_all.zip"
