//go:build linux || darwin

package local

import (
	"context"
	"net"
	"os"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// serve starts the spec's servers, tells commands where they are, and returns their ports.
func (s *box) serve() (ports []int, err error) {
	var address *net.TCPAddr
	if s.spec.Metadata != nil {
		if address, err = s.listen(s.spec.Metadata); err != nil {
			return nil, err
		}
		s.env = append(s.env, "AX_METADATA_URL=http://"+address.String())
		ports = append(ports, address.Port)
	}
	if s.spec.Egress != nil && s.level != None {
		if s.spec.Egress != s.spec.Metadata {
			if address, err = s.listen(s.spec.Egress); err != nil {
				return nil, err
			}
			ports = append(ports, address.Port)
		}
		web, socks, direct := "http://"+address.String(), "socks5h://"+address.String(), "localhost,127.0.0.1,::1"
		s.env = append(s.env,
			"HTTP_PROXY="+web, "HTTPS_PROXY="+web, "ALL_PROXY="+socks, "NO_PROXY="+direct,
			"http_proxy="+web, "https_proxy="+web, "all_proxy="+socks, "no_proxy="+direct,
			"NODE_USE_ENV_PROXY=1",
		)
	}
	return ports, nil
}

// listen runs server in this process, on a port of the guest's loopback, until the sandbox closes.
func (s *box) listen(server sandbox.Server) (*net.TCPAddr, error) {
	listener, err := s.listener()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(ctx, listener) // If it fails, connections to it do.
	}()
	s.onClose(func() {
		cancel()
		<-done
	})
	return listener.Addr().(*net.TCPAddr), nil
}

func (s *box) listener() (net.Listener, error) {
	if s.level != Namespaces {
		return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	}
	reply, err := s.guest.call(&guest.Message{Op: guest.Listen})
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(reply.FDs[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}
