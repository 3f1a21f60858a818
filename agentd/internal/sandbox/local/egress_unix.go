//go:build linux || darwin

package local

import (
	"context"
	"net"
	"os"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// serveEgress runs the sandbox's proxy, in this process, on a port of the guest's loopback.
func (s *box) serveEgress() (port int, err error) {
	reply, err := s.guest.call(&guest.Message{Op: guest.Listen})
	if err != nil {
		return 0, err
	}
	file := os.NewFile(uintptr(reply.FDs[0]), "egress")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return 0, err
	}
	address := listener.Addr().(*net.TCPAddr)
	web, socks, direct := "http://"+address.String(), "socks5h://"+address.String(), "localhost,127.0.0.1,::1"
	s.env = append(s.env,
		"HTTP_PROXY="+web, "HTTPS_PROXY="+web, "ALL_PROXY="+socks, "NO_PROXY="+direct,
		"http_proxy="+web, "https_proxy="+web, "all_proxy="+socks, "no_proxy="+direct,
		"NODE_USE_ENV_PROXY=1",
	)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = s.spec.Egress.Serve(ctx, listener) // If it fails, there is no way out.
	}()
	s.onClose(func() {
		cancel()
		<-done
	})
	return address.Port, nil
}
