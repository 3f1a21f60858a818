//go:build linux || darwin

package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// dialInside connects a socket of the guest's, which belongs to its network wherever it is used.
func (s *box) dialInside(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	family, address := syscall.AF_INET6, syscall.Sockaddr(&syscall.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())})
	if to.Addr().Is4() {
		family, address = syscall.AF_INET, &syscall.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	}
	reply, err := s.guest.call(&guest.Message{Op: guest.Socket, Number: family})
	if err != nil {
		return nil, err
	}
	err = syscall.SetNonblock(reply.FDs[0], true)
	socket := os.NewFile(uintptr(reply.FDs[0]), "socket")
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	raw, rawErr := socket.SyscallConn()
	if err := errors.Join(err, rawErr); err != nil {
		return nil, err
	}
	var outcome error
	err = raw.Write(func(fd uintptr) (done bool) { // Connecting again tells how the first try has gone.
		outcome = syscall.Connect(int(fd), address)
		return !errors.Is(outcome, syscall.EINPROGRESS) && !errors.Is(outcome, syscall.EALREADY)
	})
	if err := errors.Join(err, outcome); err != nil && !errors.Is(err, syscall.EISCONN) {
		return nil, fmt.Errorf("connect to %s: %w", to, err)
	}
	return net.FileConn(socket)
}
