package local

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func init() {
	// This role prints each use of a socket that works.
	roles["sockets"] = func([]string) error {
		own := netip.MustParseAddrPort(strings.TrimPrefix(os.Getenv("AX_METADATA_URL"), "http://"))
		server := &unix.SockaddrInet4{Addr: own.Addr().As4(), Port: int(own.Port())}
		open := func(family, kind, protocol int) func(int) error {
			return func(int) error { _, err := unix.Socket(family, kind, protocol); return err }
		}
		for name, use := range map[string]func(fd int) error{
			"connect": func(fd int) error {
				err := unix.Connect(fd, server)
				if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); flags&unix.O_NONBLOCK != 0 {
					return unix.EAGAIN
				}
				return err
			},
			"same port elsewhere": func(fd int) error {
				if err := unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 2}, Port: server.Port}); err == unix.EPERM {
					return err
				}
				return nil
			},
			"bind":    func(fd int) error { return unix.Bind(fd, &unix.SockaddrInet4{Addr: server.Addr}) },
			"listen":  func(fd int) error { return unix.Listen(fd, 1) },
			"sendto":  func(fd int) error { return unix.Sendto(fd, []byte("x"), unix.MSG_FASTOPEN, server) },
			"sendmsg": func(fd int) error { return unix.Sendmsg(fd, []byte("x"), nil, server, unix.MSG_FASTOPEN) },
			"source route": func(fd int) error {
				return unix.SetsockoptString(fd, unix.IPPROTO_IP, unix.IP_OPTIONS, "\x01\x01\x01\x01")
			},
			"udp": open(unix.AF_INET, unix.SOCK_DGRAM, 0), "mptcp": open(unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP),
			"ipv6": open(unix.AF_INET6, unix.SOCK_STREAM, 0), "unix": open(unix.AF_UNIX, unix.SOCK_STREAM, 0),
		} {
			if fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0); use(fd) == nil {
				fmt.Println(name)
			}
		}
		return nil
	}
}

func TestLandlockLetsASocketDoNothingButConnectToItsServers(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, level Level, open sandboxtest.Opener) {
		if level == Landlock {
			box := sandboxtest.Open(t, open, withSelf(t, sandbox.Spec{Metadata: greeter{}}))
			box.Prints("connect", shell(`ROLE=sockets "$1"`, box.Path("/test")))
		}
	})
}
