package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// serve returns the address of p, to which every name is the loopback unless it says otherwise.
func serve(t testing.TB, p *Proxy) (address string, stop func()) {
	if p.Resolve == nil {
		p.Resolve = func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		}
	}
	if p.Upstream == nil {
		p.Upstream = func(*url.URL) (*url.URL, error) { return nil, nil }
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- p.Serve(ctx, l) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return l.Addr().String(), stop
}

// origin starts a server that echoes the request, and returns its port.
func origin(t testing.TB, start func(http.Handler) *httptest.Server) string {
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "reached ", r.RequestURI, r.Header.Get("Proxy-Authorization"), r.Header.Get("X-Forwarded-For"))
	}))
	t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return port
}

// get returns the body or the error.
func get(proxy, target string) string {
	via, _ := url.Parse(proxy)
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	defer client.CloseIdleConnections()
	response, err := client.Get(target)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.HasSuffix(strings.TrimSpace(got), want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestOnlyTheListedHostAndPortAnswer(t *testing.T) {
	for _, c := range []struct {
		proxy, scheme, refusal string
		start                  func(http.Handler) *httptest.Server
	}{
		{"http", "http", string(Unlisted), httptest.NewServer},
		{"http", "https", string(Unlisted), httptest.NewTLSServer},
		{"socks5", "https", "not allowed by ruleset", httptest.NewTLSServer},
	} {
		first, second := origin(t, c.start), origin(t, c.start)
		refused := make(chan string, 9)
		address, stop := serve(t, &Proxy{
			Policy:  Policy{Allow: rules(t, "a.test:"+first), Ceiling: rules(t, "127.0.0.1")},
			Refused: func(r Refusal) { refused <- r.Target.String() },
		})
		fetch := func(host string) string { return get(c.proxy+"://"+address, c.scheme+"://"+host+"/x?a;b") }
		expect(t, fetch("a.test:"+first), "reached /x?a;b")
		for _, host := range []string{"b.test:" + second, "a.test:" + second, "127.0.0.1:" + first} {
			expect(t, fetch(host), c.refusal)
			expect(t, fetch(host), c.refusal)
			expect(t, <-refused, host)
		}
		if stop(); len(refused) > 0 {
			t.Errorf("%s was reported twice", <-refused)
		}
	}
}

func TestEachUnlistedTargetIsAskedAboutOnce(t *testing.T) {
	port := origin(t, httptest.NewServer)
	var asked atomic.Int32
	address, _ := serve(t, &Proxy{
		Policy: Policy{Ceiling: rules(t, "yes.test no.test")},
		Ask:    func(_ context.Context, target Target) bool { return asked.Add(1) > 0 && target.Host == "yes.test" },
	})
	var all sync.WaitGroup
	for range 5 {
		for host, want := range map[string]string{"yes.test": "reached /", "no.test": string(Denied), "above.test": string(AboveCeiling)} {
			all.Go(func() { expect(t, get("http://"+address, "http://"+host+":"+port), want) })
		}
	}
	if all.Wait(); asked.Load() != 2 {
		t.Errorf("asked %d times", asked.Load())
	}
}

func TestTunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			n, _ := io.Copy(io.Discard, conn)
			fmt.Fprint(conn, n, " bytes")
			conn.Close()
		}
	}()
	address, _ := serve(t, &Proxy{Policy: Policy{Allow: rules(t, "127.0.0.1"), Ceiling: rules(t, "127.0.0.1")}})
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: x\r\n\r\n%s", l.Addr(), strings.Repeat("x", 20_000))
	_ = conn.(*net.TCPConn).CloseWrite()
	reply, _ := io.ReadAll(conn)
	expect(t, string(reply), "\r\n\r\n20000 bytes")
}

func TestStoppingEndsAPendingQuestion(t *testing.T) {
	asked := make(chan struct{})
	address, stop := serve(t, &Proxy{Policy: Policy{Ceiling: rules(t, "a.test")}, Ask: func(ctx context.Context, _ Target) bool {
		close(asked)
		<-ctx.Done()
		return false
	}})
	result := make(chan string)
	go func() { result <- get("http://"+address, "https://a.test:"+origin(t, httptest.NewTLSServer)) }()
	<-asked
	if stop(); strings.Contains(<-result, "reached") {
		t.Error("the request went through")
	}
}

func TestUpstreamProxy(t *testing.T) {
	plain, secure := origin(t, httptest.NewServer), origin(t, httptest.NewTLSServer)
	inner, _ := serve(t, &Proxy{Policy: Policy{Allow: rules(t, "a.test b.test"), Ceiling: rules(t, "127.0.0.1")}})
	// The device cannot resolve names itself, as behind many company proxies.
	through := func(upstream string) string {
		address, _ := serve(t, &Proxy{
			Policy:   Policy{Allow: rules(t, "a.test"), Ceiling: rules(t, "*")},
			Resolve:  func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("no such host") },
			Upstream: func(*url.URL) (*url.URL, error) { return url.Parse(upstream) },
		})
		return "http://" + address
	}
	for _, scheme := range []string{"http", "socks5"} {
		proxy := through(scheme + "://" + inner)
		expect(t, get(proxy, "http://a.test:"+plain), "reached /")
		expect(t, get(proxy, "https://a.test:"+secure), "reached /")
		expect(t, get(proxy, "https://b.test:"+secure), string(Unlisted))
	}

	credentials := make(chan string, 2)
	strict := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credentials <- r.Header.Get("Proxy-Authorization")
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer strict.Close()
	proxy := through("http://me:secret@" + strict.Listener.Addr().String())
	for _, target := range []string{"http://a.test", "https://a.test"} {
		get(proxy, target)
		expect(t, <-credentials, "Basic bWU6c2VjcmV0")
	}
}
