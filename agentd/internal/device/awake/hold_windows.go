package awake

import (
	"runtime"

	"golang.org/x/sys/windows"
)

const (
	esContinuous     = 0x80000000
	esSystemRequired = 0x00000001
)

var setThreadExecutionState = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")

// hold keeps to one thread, since that is what the state belongs to.
func hold(released <-chan struct{}) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if previous, _, err := setThreadExecutionState.Call(esContinuous | esSystemRequired); previous == 0 {
		return err
	}
	<-released
	_, _, _ = setThreadExecutionState.Call(esContinuous)
	return nil
}
