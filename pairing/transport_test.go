package pairing

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/proto"
)

// serve starts a server with a gateway's own certificate.
func serve(t *testing.T, handler http.HandlerFunc) Code {
	dir := t.TempDir()
	_, pin, err := Certificate(dir)
	if err != nil {
		t.Fatal(err)
	}
	reloaded, _, err := Certificate(dir)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{reloaded}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.EnableHTTP2 = true
	server.TLS.NextProtos = []string{"h2", "http/1.1"}
	server.StartTLS()
	t.Cleanup(server.Close)
	return Code{URL: server.URL, Pin: pin, Secret: NewSecret()}
}

func TestSecretGoesOnlyToThePinnedServer(t *testing.T) {
	secrets := make(chan string, 3)
	code := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var redemption proto.Redemption
		_ = json.NewDecoder(r.Body).Decode(&redemption)
		secrets <- redemption.Secret
		_ = json.NewEncoder(w).Encode(proto.Admission{Device: &proto.Device{Name: redemption.Name}})
	})
	for _, pin := range []CertificatePin{"", serve(t, nil).Pin} {
		_, err := Redeem(t.Context(), Code{code.URL, pin, code.Secret}, proto.Redemption{})
		if !errors.Is(err, ErrUntrusted) || len(secrets) > 0 {
			t.Fatalf("with pin %q: %v, and %d secrets were sent", pin, err, len(secrets))
		}
	}
	admission, err := Redeem(t.Context(), code, proto.Redemption{Name: "laptop"})
	if err != nil || admission.Device.Name != "laptop" || <-secrets != code.Secret {
		t.Errorf("got %+v, %v", admission, err)
	}
}

func TestRedeemReportsRefusalsAndFollowsNoRedirect(t *testing.T) {
	code := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != RedeemPath {
			http.Redirect(w, r, RedeemPath, http.StatusTemporaryRedirect)
			return
		}
		w.WriteHeader(http.StatusGone)
		_ = json.NewEncoder(w).Encode(proto.Errorf(proto.CodeGone, "used"))
	})
	for prefix, want := range map[string]proto.Code{"/": proto.CodeGone, "/moved": proto.CodeInternal} {
		if _, err := Redeem(t.Context(), Code{code.URL + prefix, code.Pin, "s"}, proto.Redemption{}); proto.CodeOf(err) != want {
			t.Errorf("at %s: %v; want %s", prefix, err, want)
		}
	}
}

// tunnel is a proxy that connects every client to target.
func tunnel(t *testing.T, target string, used *atomic.Bool) func(*http.Request) (*url.URL, error) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		used.Store(true)
		server, err := new(net.Dialer).DialContext(r.Context(), "tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	return func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
}

func TestTrustedCertificateMustBeForTheHost(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler()) // Its certificate is for 127.0.0.1.
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	client := http.Client{Transport: &transport{pin: "stale", roots: roots, proxy: tunnel(t, server.Listener.Addr().String(), new(atomic.Bool))}}
	for host, want := range map[string]error{"127.0.0.1": nil, "127.0.0.2": ErrUntrusted, "localhost": ErrUntrusted} {
		resp, err := client.Get("https://" + host)
		if !errors.Is(err, want) {
			t.Errorf("%s: %v; want %v", host, err, want)
		}
		if err == nil {
			resp.Body.Close()
		}
	}
}

func TestWebSocketThroughAProxy(t *testing.T) {
	code := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			_ = conn.Write(r.Context(), websocket.MessageText, []byte("hello"))
			_ = conn.CloseNow()
		}
	})
	var used atomic.Bool
	client := &http.Client{Transport: &transport{pin: code.Pin, proxy: tunnel(t, code.URL[len("https://"):], &used)}}
	conn, _, err := websocket.Dial(t.Context(), code.URL, &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.CloseNow()
	if _, message, err := conn.Read(t.Context()); string(message) != "hello" || !used.Load() {
		t.Errorf("read %q, %v; the proxy was used: %t", message, err, used.Load())
	}
}
