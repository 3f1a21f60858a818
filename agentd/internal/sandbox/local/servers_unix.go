//go:build linux || darwin

package local

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

var anyPort, nameServer = netip.MustParseAddrPort("127.0.0.1:0"), netip.MustParseAddrPort("127.0.0.1:53")

// serve starts the spec's servers, tells commands where they are, and returns their ports.
func (s *box) serve() (ports []int, err error) {
	if s.level == Namespaces {
		for at, server := range s.spec.Forwards {
			if _, err := s.listen(server, at); err != nil {
				return nil, fmt.Errorf("forward %s: %w", at, err)
			}
		}
		if err := s.serveNames(); err != nil {
			return nil, fmt.Errorf("serve names: %w", err)
		}
	}
	var address *net.TCPAddr
	if s.spec.Metadata != nil {
		if address, err = s.listen(s.spec.Metadata, anyPort); err != nil {
			return nil, err
		}
		s.env = append(s.env, "AX_METADATA_URL=http://"+address.String())
		ports = append(ports, address.Port)
	}
	if s.spec.Egress != nil && s.level != None {
		if s.spec.Egress != s.spec.Metadata {
			if address, err = s.listen(s.spec.Egress, anyPort); err != nil {
				return nil, err
			}
			ports = append(ports, address.Port)
		}
		// Even ALL_PROXY names HTTP, since some clients fail at the mere sight of SOCKS.
		web, direct := "http://"+address.String(), "localhost,127.0.0.1,::1"
		s.env = append(s.env,
			"HTTP_PROXY="+web, "HTTPS_PROXY="+web, "ALL_PROXY="+web, "NO_PROXY="+direct,
			"http_proxy="+web, "https_proxy="+web, "all_proxy="+web, "no_proxy="+direct,
			"NODE_USE_ENV_PROXY=1",
		)
		host, port := address.IP.String(), strconv.Itoa(address.Port)
		s.setJava("http.proxyHost="+host, "http.proxyPort="+port, "https.proxyHost="+host, "https.proxyPort="+port,
			"aether.connector.http.useSystemProperties=true") // Without it, Maven 3.9 ignores the others.
	}
	return ports, nil
}

// listen runs server in this process, on a port of the guest's loopback, until the sandbox closes.
func (s *box) listen(server sandbox.Server, at netip.AddrPort) (*net.TCPAddr, error) {
	listener, err := s.listener(at)
	if err != nil {
		return nil, err
	}
	s.untilClosed(func(ctx context.Context) { _ = server.Serve(ctx, listener) }) // If it fails, connections to it do.
	return listener.Addr().(*net.TCPAddr), nil
}

func (s *box) serveNames() error {
	if s.spec.Names == nil {
		return nil
	}
	conn, err := socketIn(s, guest.ListenUDP, nameServer, net.FilePacketConn)
	if err == nil {
		s.untilClosed(func(ctx context.Context) { s.spec.Names.ServeNames(ctx, conn, s.listener) })
	}
	return err
}

func (s *box) listener(at netip.AddrPort) (net.Listener, error) {
	if s.level != Namespaces {
		var plain net.ListenConfig
		plain.SetMultipathTCP(false) // Go's default takes a second socket, and is of no use on loopback.
		return plain.Listen(context.Background(), "tcp4", at.String())
	}
	return socketIn(s, guest.Listen, at, net.FileListener)
}

// socketIn has the guest make a socket in its own network.
func socketIn[T any](s *box, op guest.Op, at netip.AddrPort, adopt func(*os.File) (T, error)) (socket T, err error) {
	reply, err := s.guest.call(&guest.Message{Op: op, Target: int(binary.BigEndian.Uint32(at.Addr().AsSlice())), Number: int(at.Port())})
	if err != nil {
		return socket, err
	}
	file := os.NewFile(uintptr(reply.FDs[0]), "socket")
	defer file.Close()
	return adopt(file)
}
