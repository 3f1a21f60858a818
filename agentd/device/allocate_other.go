//go:build !linux

package device

var allocate = writeNoise
