//go:build !linux

package worktree

import (
	"io/fs"
	"time"
)

func keepsChangeTimes(string) bool     { return false }
func changeTime(fs.FileInfo) time.Time { return time.Time{} }
func removeAttributes(string) bool     { return false }
