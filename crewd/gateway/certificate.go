package gateway

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"github.com/axcrew/axcrew/pairing"
)

// reloadEvery is how long a certificate's files are taken to be unchanged.
const reloadEvery = time.Second

// Certificate says where the certificate for browsers comes from. If it is zero, they get the gateway's own.
type Certificate struct {
	CertFile, KeyFile string
	// ACME gets one for the URL's host from ACMEDirectory, or else from Let's Encrypt, and accepts that authority's terms.
	ACME          bool
	ACMEDirectory string
}

// tlsConfig serves own to the clients that have pinned it, so that no change of the other certificate strands a device.
func (n *node) tlsConfig(own tls.Certificate) (*tls.Config, error) {
	config := &tls.Config{Certificates: []tls.Certificate{own}, MinVersion: tls.VersionTLS12}
	public := &tls.Config{MinVersion: tls.VersionTLS12}
	switch c := n.Certificate; {
	case c == Certificate{}:
		return config, nil
	case c.ACME:
		u, _ := url.Parse(n.port.url)
		if host := u.Hostname(); u.Scheme != "https" || net.ParseIP(host) != nil || !strings.Contains(host, ".") {
			return nil, errors.New("--acme needs --url https://NAME, with a name that leads to this machine")
		}
		manager := &autocert.Manager{
			Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(u.Hostname()),
			Cache: autocert.DirCache(filepath.Join(n.dir, "acme")), Client: &acme.Client{DirectoryURL: cmp.Or(c.ACMEDirectory, autocert.DefaultACMEDirectory)},
		}
		public.NextProtos = []string{"http/1.1", acme.ALPNProto}
		public.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if !strings.EqualFold(hello.ServerName, u.Hostname()) {
				return &own, nil
			}
			certificate, err := manager.GetCertificate(hello)
			if err != nil {
				n.Logger.Warn("cannot get a certificate by ACME", "error", err)
			}
			return certificate, err
		}
	default:
		first, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		public.GetCertificate = (&certificateFiles{Certificate: c, logger: n.Logger, current: &first}).get
	}
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.Contains(hello.SupportedProtos, pairing.PinnedProtocol) {
			return nil, nil
		}
		return public, nil
	}
	return config, nil
}

// certificateFiles follows a certificate as it is renewed.
type certificateFiles struct {
	Certificate
	logger *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
}

// get keeps to the last good pair, since a renewal writes one file before the other.
func (f *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.readAt) >= reloadEvery {
		f.readAt = time.Now()
		if renewed, err := tls.LoadX509KeyPair(f.CertFile, f.KeyFile); err == nil {
			f.current = &renewed
		} else {
			f.logger.Warn("cannot read the certificate again, so the last one stays in use", "error", err)
		}
	}
	return f.current, nil
}
