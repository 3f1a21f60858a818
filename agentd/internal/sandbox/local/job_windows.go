package local

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is what a killed process reports on other systems.
const killedCode = 137

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// job holds one command and all that it starts.
type job windows.Handle

func newJob() (job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(handle))
	}
	return job(handle), nil
}

// adopt takes a process that was started suspended, and lets it run.
func (j job) adopt(pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // Nothing was written.
	if err := windows.AssignProcessToJobObject(windows.Handle(j), process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// kill waits until the job is empty. Windows has no way to ask a process without a console to stop.
func (j job) kill() {
	for windows.TerminateJobObject(windows.Handle(j), killedCode) == nil && j.busy() {
		time.Sleep(5 * time.Millisecond)
	}
}

func (j job) busy() bool {
	var accounting struct {
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(windows.Handle(j), windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}

func (j job) close() { _ = windows.CloseHandle(windows.Handle(j)) }
