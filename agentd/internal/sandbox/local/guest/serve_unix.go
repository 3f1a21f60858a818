//go:build linux || darwin

package guest

import (
	"errors"
	"sync"
	"syscall"
)

// Name is what a list of processes calls a guest.
const Name = "ax-sandbox"

const (
	marker = "AX_SANDBOX_GUEST"
	// The guest finds its socket on its standard input. Its output is never
	// written to: it is a file that the host wants held open for as long as the
	// guest or any of its commands lives.
	socket = 0
)

// Env returns the whole environment with which a program becomes a guest.
func Env() []string {
	// One processor waits for requests and one for children. More only cost threads.
	return []string{marker + "=1", "GOMAXPROCS=2"}
}

func init() {
	if _, ok := syscall.Getenv(marker); ok {
		s := server{requests: map[int]int{}, born: make(chan struct{}, 1)}
		s.serve()
		syscall.Exit(0)
	}
}

type server struct {
	system
	born chan struct{} // wakes the reaper, when it had no children

	mu       sync.Mutex  // guards requests, and writes to the socket
	requests map[int]int // the ID of the Run that awaits each process
}

// serve returns when the host has gone, and every command after it. Go runs
// init on the main thread alone, so commands inherit what Setup did to that thread.
func (s *server) serve() {
	// Whatever started the daemon may have left files open in it.
	for _, fd := range openFiles() {
		syscall.CloseOnExec(fd)
	}
	protect()
	go s.reap()
	for {
		request, err := Receive(recvmsg)
		if err != nil {
			break
		}
		s.handle(request)
	}
	s.unconfined(func() {
		for signal(Everything, syscall.SIGKILL) > 0 {
			pause()
		}
	})
}

func (s *server) handle(request *Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer CloseFiles(request.FDs...)
	reply := Message{ID: request.ID}
	var err error
	switch request.Op {
	case Setup:
		s.unconfined(func() { err = s.setup(request, &reply) })
	case Run:
		if err = s.start(request); err == nil {
			return
		}
	case Signal:
		s.unconfined(func() { reply.Number = signal(request.Target, syscall.Signal(request.Number)) })
		if request.Target == Everything {
			reply.Number += len(s.requests) // One may have been reaped, and not yet reported.
		}
	case Count:
		reply.Number = countThreads()
	case Listen:
		reply.FDs, err = one(listen(syscall.SOCK_STREAM, request.Target, request.Number))
	case ListenUDP:
		reply.FDs, err = one(listen(syscall.SOCK_DGRAM, request.Target, request.Number))
	case Socket:
		reply.FDs, err = one(syscall.Socket(request.Number, syscall.SOCK_STREAM, 0))
	case OpenFolder:
		reply.FDs, err = one(syscall.Open(request.Command.Dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0))
	case OpenTerminal:
		reply.FDs, err = one(syscall.Open("/dev/ptmx", syscall.O_RDWR|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0))
	}
	if err != nil {
		reply.Error = err.Error()
	}
	send(&reply)
	CloseFiles(reply.FDs...)
}

// reap collects every child, orphans included, and reports those that were commands.
func (s *server) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-s.born
			continue
		}
		code := status.ExitStatus()
		if status.Signaled() {
			code = 128 + int(status.Signal())
		}
		s.mu.Lock()
		if id, ok := s.requests[pid]; ok {
			delete(s.requests, pid)
			send(&Message{ID: id, Number: code, Idle: childless()})
		}
		s.mu.Unlock()
	}
}

func listen(kind, address, port int) (int, error) {
	fd, err := syscall.Socket(syscall.AF_INET, kind, 0)
	if err != nil {
		return -1, err
	}
	at := syscall.SockaddrInet4{Addr: [4]byte{byte(address >> 24), byte(address >> 16), byte(address >> 8), byte(address)}, Port: port}
	if err = syscall.Bind(fd, &at); err == nil && kind == syscall.SOCK_STREAM {
		err = syscall.Listen(fd, 1024)
	}
	if err != nil {
		CloseFiles(fd)
	}
	return fd, err
}

// send ignores errors: if the host has gone, serve finds out.
func send(m *Message) {
	_ = Send(m, func(data, rights []byte) (int, error) {
		for {
			if n, err := syscall.SendmsgN(socket, data, rights, nil, 0); !errors.Is(err, syscall.EINTR) {
				return n, err
			}
		}
	})
}

func recvmsg(data, rights []byte) (n, rightsSize int, err error) {
	for {
		if n, rightsSize, _, _, err = syscall.Recvmsg(socket, data, rights, 0); !errors.Is(err, syscall.EINTR) {
			return n, rightsSize, err
		}
	}
}

func one(fd int, err error) ([]int, error) {
	if err != nil {
		return nil, err
	}
	return []int{fd}, nil
}

// CloseFiles closes some, such as those that a message has brought.
func CloseFiles(fds ...int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}

// failed stands in for fmt.Errorf.
func failed(what string, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(what + ": " + err.Error())
}
