//go:build linux || darwin

package guest

import (
	"errors"
	"syscall"
)

func (s *server) start(request *Message) error {
	cmd := &request.Command
	if !is(syscall.S_IFDIR, cmd.Dir) {
		return errors.New("cannot run in " + cmd.Dir + ": no such folder in the sandbox")
	}
	program, err := lookPath(cmd)
	if err != nil {
		return err
	}
	argv := cmd.Argv
	if cmd.Namespaces != 0 {
		argv = []string{Name}
	}
	if len(cmd.Wrapper) > 0 {
		program, argv = cmd.Wrapper[0], append(cmd.Wrapper, argv...)
	}
	attr := syscall.ProcAttr{Dir: cmd.Dir, Env: cmd.Env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: cmd.Flags&Terminal != 0}}
	if cmd.Flags&EmptyInput != 0 { // Opened here, where it is on a read-only mount.
		null, err := syscall.Open("/dev/null", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			return failed("open /dev/null", err)
		}
		defer CloseFiles(null)
		attr.Files = []uintptr{uintptr(null)}
	}
	for _, fd := range request.FDs {
		syscall.CloseOnExec(fd)
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if err := mark(request, &attr); err != nil {
		return failed("mark the command", err)
	}
	pid, err := forkExec(program, argv, &attr, cmd.Processes)
	if err != nil {
		return failed("start "+cmd.Argv[0], err)
	}
	s.requests[pid] = request.ID
	select {
	case s.born <- struct{}{}:
	default:
	}
	return nil
}

// forkExec lowers the limit on processes only for the fork, since the guest dies if it cannot make a thread.
func forkExec(program string, argv []string, attr *syscall.ProcAttr, processes int) (int, error) {
	var own syscall.Rlimit
	if processes > 0 && syscall.Getrlimit(rlimitProcesses, &own) == nil {
		if err := syscall.Setrlimit(rlimitProcesses, &syscall.Rlimit{Cur: min(uint64(processes), own.Cur), Max: own.Max}); err != nil {
			return 0, err
		}
		defer func() { _ = syscall.Setrlimit(rlimitProcesses, &own) }()
	}
	return syscall.ForkExec(program, argv, attr)
}

// lookPath finds cmd's program as a shell in cmd.Dir would.
func lookPath(cmd *Command) (string, error) {
	name := cmd.Argv[0]
	absolute := func(path string) string {
		if path[0] == '/' {
			return path
		}
		return cmd.Dir + "/" + path
	}
	if len(split(name, '/')) > 1 {
		const execute = 1
		return absolute(name), failed("start "+name, syscall.Access(absolute(name), execute))
	}
	var search string
	for _, pair := range cmd.Env {
		if len(pair) >= 5 && pair[:5] == "PATH=" {
			search = pair[5:]
		}
	}
	for _, dir := range split(search, ':') {
		if dir == "" {
			dir = "."
		}
		var stat syscall.Stat_t
		path := absolute(dir + "/" + name)
		if syscall.Stat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Mode&0o111 != 0 {
			return path, nil
		}
	}
	return "", errors.New(`"` + name + `": executable file not found in the sandbox's PATH (` + search + ")")
}

func is(kind int, path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) == nil && int(stat.Mode&syscall.S_IFMT) == kind
}

// split stands in for strings.Split.
func split(s string, separator byte) (parts []string) {
	start := 0
	for i := range len(s) {
		if s[i] == separator {
			parts, start = append(parts, s[start:i]), i+1
		}
	}
	return append(parts, s[start:])
}
