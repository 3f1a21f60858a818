package pairing

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

// ErrUntrusted means that the server's certificate neither has the pin nor is publicly trusted.
var ErrUntrusted = errors.New("the server's certificate is not the gateway's")

// PinnedProtocol is offered in the handshake by a client that has a pin, to ask
// a gateway that has several certificates for its own. It is never agreed on.
const PinnedProtocol = "axcrew-pinned"

const (
	connectTimeout = 10 * time.Second
	// continueTimeout is how long an upload waits to be refused, by a server that does not ask for it.
	continueTimeout = 5 * time.Second
)

// transport honours HTTPS_PROXY, and keeps to HTTP/1.1 so that it can carry WebSockets. It has an [http.Transport]
// for each host, because a handshake does not tell its verifier which IP address the certificate must be for.
type transport struct {
	pin   CertificatePin
	roots *x509.CertPool // nil means the system's
	proxy func(*http.Request) (*url.URL, error)
	// once is whether a connection serves only one request.
	once   bool
	byHost sync.Map
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	host := req.URL.Hostname()
	known, ok := t.byHost.Load(host)
	if !ok {
		var protocols []string
		if t.pin != "" {
			protocols = []string{"http/1.1", PinnedProtocol}
		}
		known, _ = t.byHost.LoadOrStore(host, &http.Transport{
			Proxy:                 t.proxy,
			DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout:   connectTimeout,
			ExpectContinueTimeout: continueTimeout,
			DisableKeepAlives:     t.once,
			IdleConnTimeout:       time.Minute,
			MaxIdleConnsPerHost:   8,
			TLSClientConfig: &tls.Config{
				NextProtos:         protocols,
				InsecureSkipVerify: true, // VerifyConnection takes its place.
				VerifyConnection:   func(state tls.ConnectionState) error { return t.verify(host, state) },
			},
		})
	}
	if upgrade, ok := req.Header["Upgrade"]; ok {
		// net/http offers no protocols for a request that it sees is for a WebSocket. To a server, the case means nothing.
		req = req.Clone(req.Context())
		delete(req.Header, "Upgrade")
		maps.Copy(req.Header, http.Header{"upgrade": upgrade})
	}
	return known.(*http.Transport).RoundTrip(req)
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (t *transport) CloseIdleConnections() {
	for _, known := range t.byHost.Range {
		known.(*http.Transport).CloseIdleConnections()
	}
}

func (t *transport) verify(host string, state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0]
	if PinOf(leaf) == t.pin {
		return nil
	}
	// The server name differs from the host in the handshake with an HTTPS proxy.
	options := x509.VerifyOptions{DNSName: cmp.Or(state.ServerName, host), Roots: t.roots, Intermediates: x509.NewCertPool()}
	for _, cert := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(cert)
	}
	if _, err := leaf.Verify(options); err != nil {
		return fmt.Errorf("%w: it does not have the expected pin, and %w", ErrUntrusted, err)
	}
	return nil
}

// CheckURL refuses an address that secrets must not be sent to: anything but
// https, or http on this machine.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return fmt.Errorf("%q is not a gateway's address, such as https://crew.example.com:8765", address)
	case u.User != nil || strings.ContainsAny(address, "?#"):
		return fmt.Errorf("a gateway's address has no user, query or fragment, but %q does", u.Redacted())
	case u.Scheme == "http" && !IsLoopback(u.Hostname()):
		return fmt.Errorf("%s is not encrypted. Use https, as a gateway does on any address but loopback", address)
	}
	return nil
}

// IsLoopback reports whether host, which has no port, can only mean this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && ip.IsLoopback() || host == "localhost"
}

// OnLoopback reports whether a URL can only lead to this machine.
func OnLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && IsLoopback(u.Hostname())
}
