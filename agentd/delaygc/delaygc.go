// Package delaygc puts off the first garbage collection, in a program that imports
// it, until the heap has 8 MiB. At the usual 4 MiB it would come among the packages'
// inits, and a second before the agent's first request, at about 3 ms each.
//
// It imports little, so that its init is among the first.
package delaygc

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(200)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
