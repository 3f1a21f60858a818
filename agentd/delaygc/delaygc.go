// Package delaygc puts off the first garbage collection, in a program that imports
// it, until the heap has 7 MiB. At the usual 4 MiB it would come among the packages'
// inits, and a second before the agent's first request, at about 3 ms each.
// It leaves the collector alone if GOGC is set.
//
// It imports little, so that its init is among the first.
package delaygc

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// growth is the percentage by which the heap may grow between later collections.
var growth atomic.Int64

func init() {
	if os.Getenv("GOGC") == "" {
		growth.Store(int64(debug.SetGCPercent(175)))
		runtime.AddCleanup(new([64]byte), func(struct{}) { debug.SetGCPercent(int(growth.Load())) }, struct{}{})
	}
}

// SaveMemory has the later collections come sooner, for a command that mostly waits. It must be called before the first collection.
func SaveMemory() { growth.Store(70) }
