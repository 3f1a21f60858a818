//go:build !linux

package layer

func opaque(string) bool { return false }
