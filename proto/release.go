package proto

import "runtime/debug"

// release is set by the linker in a packaged release.
var release string

// Release returns the version of the running program: a release's, or else the one that the Go toolchain recorded.
func Release() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
