package proto

import "runtime/debug"

// Release returns the version of the running program, as the Go toolchain recorded it.
func Release() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
