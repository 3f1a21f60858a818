package local

import (
	"bytes"
	"os"
)

// maxIdleNetworks bounds what a burst of sandboxes leaves behind.
const maxIdleNetworks = 32

// network is a network namespace with its loopback up. Making one and taking it apart is a fifth of
// a sandbox's cost, so one that no command has used serves the next. Commands have no right to configure it.
type network struct {
	namespace, traffic, sockets *os.File
	// untouched is what traffic said when the namespace was new.
	untouched []byte
}

// newNetwork takes the files with which a guest has answered [guest.RaiseLoopback]. It returns nil if there are none.
func newNetwork(fds []int) *network {
	if len(fds) == 0 {
		return nil
	}
	open := func(i int) *os.File { return os.NewFile(uintptr(fds[i]), "network") }
	n := &network{namespace: open(0), traffic: open(1), sockets: open(2)}
	n.untouched = readAfresh(n.traffic)
	return n
}

// isAsNew reports whether it has never carried a packet, and has no socket. It must have no process.
func (n *network) isAsNew() bool {
	return len(n.untouched) > 0 && bytes.Equal(readAfresh(n.traffic), n.untouched) && bytes.HasPrefix(readAfresh(n.sockets), []byte("sockets: used 0\n"))
}

func (n *network) close() {
	if n != nil {
		_, _, _ = n.namespace.Close(), n.traffic.Close(), n.sockets.Close()
	}
}

// readAfresh returns the start of a file in /proc. The loopback is the first interface that it lists.
func readAfresh(file *os.File) []byte {
	text := make([]byte, 512)
	n, _ := file.ReadAt(text, 0)
	return text[:n]
}

// networks are those that no sandbox has.
type networks chan *network

// take returns nil if there is none.
func (idle networks) take() *network {
	select {
	case n := <-idle:
		return n
	default:
		return nil
	}
}

// offer keeps or closes a network that has no process.
func (idle networks) offer(n *network) {
	if n != nil && n.isAsNew() {
		select {
		case idle <- n:
			return
		default:
		}
	}
	n.close()
}

func (idle networks) close() {
	for n := idle.take(); n != nil; n = idle.take() {
		n.close()
	}
}
