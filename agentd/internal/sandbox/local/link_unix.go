//go:build linux || darwin

package local

import (
	"errors"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

var errKilled = errors.New("the sandbox was killed")

// link is the host's end of the socket to a guest. When it closes, for whatever
// reason, the guest kills its commands and exits.
type link struct {
	conn *net.UnixConn
	// pid is set if the guest is this process's own child.
	pid int
	// gone is closed when the guest is, and nothing more will arrive.
	gone chan struct{}

	sending sync.Mutex
	mu      sync.Mutex
	lastID  int
	waiting map[int]chan *guest.Message // nil when the guest is gone
	idle    bool                        // the guest is known to have no process, and no request
}

// newLink returns a link, and the end that its guest is to inherit.
func newLink() (*link, *os.File, error) {
	fds, err := socketPair()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "host"), os.NewFile(uintptr(fds[1]), "guest")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	l := &link{conn: conn.(*net.UnixConn), gone: make(chan struct{}), waiting: map[int]chan *guest.Message{}}
	go l.receive()
	return l, theirs, nil
}

func (l *link) receive() {
	defer close(l.gone)
	recvmsg := func(data, rights []byte) (n, rightsSize int, err error) {
		n, rightsSize, _, _, err = l.conn.ReadMsgUnix(data, rights)
		return n, rightsSize, err
	}
	for {
		reply, err := guest.Receive(recvmsg)
		if err != nil {
			break
		}
		l.mu.Lock()
		if waiter, ok := l.waiting[reply.ID]; ok {
			waiter <- reply
			delete(l.waiting, reply.ID)
		}
		l.idle = reply.Idle && len(l.waiting) == 0
		l.mu.Unlock()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, waiter := range l.waiting {
		close(waiter)
	}
	l.waiting = nil
}

// send gives request its ID. The channel closes without a reply if the guest dies first.
func (l *link) send(request *guest.Message) (<-chan *guest.Message, error) {
	reply := make(chan *guest.Message, 1)
	l.mu.Lock()
	if l.waiting == nil {
		l.mu.Unlock()
		return nil, errKilled
	}
	l.lastID++
	l.idle = false
	request.ID = l.lastID
	l.waiting[request.ID] = reply
	l.mu.Unlock()

	l.sending.Lock()
	defer l.sending.Unlock()
	err := guest.Send(request, func(data, rights []byte) (int, error) {
		n, _, err := l.conn.WriteMsgUnix(data, rights, nil)
		return n, err
	})
	if err != nil {
		l.close()
		return nil, errors.Join(errKilled, err)
	}
	return reply, nil
}

// call sends a request and waits for it to succeed.
func (l *link) call(request *guest.Message) (*guest.Message, error) {
	replies, err := l.send(request)
	if err != nil {
		return nil, err
	}
	reply, ok := <-replies
	if !ok {
		return nil, errKilled
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply, nil
}

// signal says whether the request with this ID, or [guest.Everything], had a process left to signal.
func (l *link) signal(id int, sig syscall.Signal) bool {
	if l.isIdle() {
		return false
	}
	reply, err := l.call(&guest.Message{Op: guest.Signal, Target: id, Number: int(sig)})
	return err == nil && reply.Number > 0
}

func (l *link) isIdle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.idle
}

func (l *link) alive() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting != nil
}

func (l *link) close() {
	_ = l.conn.Close()
	<-l.gone
}
