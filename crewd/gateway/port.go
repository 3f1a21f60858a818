package gateway

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"golang.org/x/net/netutil"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// maxConnections bounds devices, subscribers and requests together. Further ones wait.
const maxConnections = 20_000

// port is the gateway's one listener, and the ways to reach it.
type port struct {
	net.Listener
	// url is for others, and localURL for this machine.
	url, localURL string
	// pin is empty if the port speaks no TLS.
	pin pairing.CertificatePin
}

// listen opens the port, which must not serve until it is secured.
func listen(config Config) (*port, error) {
	address, err := listenAddress(config)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w\nChoose another address with --listen", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	at := func(scheme, host string) string {
		return scheme + "://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	}
	p := &port{Listener: netutil.LimitListener(listener, maxConnections)}
	switch {
	case bound.IP.IsLoopback():
		p.localURL = at("http", bound.IP.String())
		p.url = p.localURL
	case bound.IP.IsUnspecified():
		p.url, p.localURL = at("https", ownHost()), at("http", "127.0.0.1")
	default:
		p.url = at("https", bound.IP.String())
		p.localURL = p.url
	}
	p.url = cmp.Or(strings.TrimRight(config.URL, "/"), p.url)
	return p, nil
}

// secure has the port speak TLS, unless it is only ever used on loopback.
func (n *node) secure() error {
	p := n.port
	if p.Addr().(*net.TCPAddr).IP.IsLoopback() && !strings.HasPrefix(p.url, "https:") && n.Certificate == (Certificate{}) {
		return nil
	}
	certificate, pin, err := pairing.Certificate(n.dir)
	if err != nil {
		return err
	}
	config, err := n.tlsConfig(certificate)
	if err == nil {
		p.Listener, p.pin = newTLSListener(p.Listener, config), pin
	}
	return err
}

// close tolerates a listener that the HTTP server has closed already.
func (p *port) close() error {
	_ = p.Close()
	return nil
}

func listenAddress(config Config) (string, error) {
	if config.URL == "" {
		return cmp.Or(config.Listen, DefaultListen), nil
	}
	if err := pairing.CheckURL(config.URL); err != nil {
		return "", proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	u, _ := url.Parse(config.URL)
	host := ""
	if u.Scheme == "http" {
		host = u.Hostname() // which is loopback, so nobody else could use it
	}
	return cmp.Or(config.Listen, net.JoinHostPort(host, cmp.Or(u.Port(), u.Scheme))), nil
}

// ownHost guesses how other machines reach this one: by its first IPv4 address, or else by its name.
func ownHost() string {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && network.IP.To4() != nil {
			return network.IP.String()
		}
	}
	name, _ := os.Hostname()
	return cmp.Or(name, "localhost")
}
