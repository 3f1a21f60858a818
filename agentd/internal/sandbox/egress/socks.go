package egress

import (
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
	"strconv"
)

// From RFC 1928.
const (
	socksVersion = 5

	noAuthentication, noMethod = 0, 0xff
	connectCommand             = 1
	ipv4, domainName, ipv6     = 1, 3, 4

	succeeded, notAllowed, unreachable, badCommand, badAddress = 0, 2, 4, 7, 8
)

func (p *Proxy) serveSOCKS(client *stream) {
	// After an error, read gives zeros, and the next write fails or goes unheard.
	var broken error
	read := func(n byte) []byte {
		buf := make([]byte, n)
		if broken == nil {
			_, broken = io.ReadFull(client, buf)
		}
		return buf
	}
	write := func(data ...byte) bool {
		_, err := client.Write(data)
		return err == nil
	}
	reply := func(code byte) bool { return write(socksVersion, code, 0, ipv4, 0, 0, 0, 0, 0, 0) }

	if methods := read(read(2)[1]); !slices.Contains(methods, noAuthentication) {
		write(socksVersion, noMethod)
		return
	}
	write(socksVersion, noAuthentication)
	var host string
	request := read(4)
	switch request[3] {
	case ipv4:
		host = netip.AddrFrom4([4]byte(read(4))).String()
	case ipv6:
		host = netip.AddrFrom16([16]byte(read(16))).String()
	case domainName:
		host = string(read(read(1)[0]))
	default:
		reply(badAddress)
		return
	}
	t, err := newTarget(host, strconv.Itoa(int(binary.BigEndian.Uint16(read(2)))))
	if request[1] != connectCommand {
		reply(badCommand)
		return
	}
	if err != nil || broken != nil {
		reply(badAddress)
		return
	}
	server, err := p.tunnel(t)
	if _, refused := errors.AsType[*Refusal](err); refused {
		reply(notAllowed)
		return
	} else if err != nil {
		reply(unreachable)
		return
	}
	defer server.Close()
	if reply(succeeded) {
		p.splice(client, server)
	}
}
