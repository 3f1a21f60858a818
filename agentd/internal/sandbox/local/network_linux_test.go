package local

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func greeting(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }

// reaching returns a spec that asks for some hosts, on a device that allows others.
func reaching(t *testing.T, asked, allowed string) sandbox.Spec {
	allow, err := egress.ParseRules(strings.Fields(asked))
	must(t, err)
	ceiling, err := egress.ParseRules(strings.Fields(allowed))
	must(t, err)
	proxy := &egress.Proxy{Policy: egress.Policy{Allow: allow, Ceiling: ceiling}}
	return withSelf(t, sandbox.Spec{Egress: proxy, Forwards: proxy.Forwards(allow)})
}

func needNamespaces(t *testing.T, opts Options) *Backend {
	b := newBackend(t, opts)
	if b.Level() != Namespaces {
		t.Skip(b.Advice())
	}
	return b
}

func TestListedPortsOfTheDevicesLoopbackNeedNoProxy(t *testing.T) {
	b := needNamespaces(t, Options{})
	server := httptest.NewServer(http.HandlerFunc(greeting))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	address, name := "127.0.0.1:"+port, "localhost:"+port
	for _, c := range []struct {
		asked, allowed string
		reached        bool
	}{
		{address, address, true}, {name, name, true}, {"127.0.0.1", address, true}, {address, "127.0.0.0/8", true}, {name, address, true},
		{address, "*", false}, {"*", address, false}, {"", address, false}, {"127.0.0.1:1", "127.0.0.1", false},
	} {
		out, _ := sandboxtest.Open(t, b.Open, reaching(t, c.asked, c.allowed)).Try(shell(`ROLE=get /test "$1"`, server.URL))
		if (out == "reached") != c.reached {
			t.Errorf("asking for %q within %q gives %q", c.asked, c.allowed, out)
		}
	}
}

func TestProgramsThatIgnoreTheProxyReachListedNames(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(greeting))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	spec := reaching(t, "*.listed.test:"+port+" portless.test above.test", "127.0.0.1:"+port+" portless.test:"+port+" *.listed.test:"+port)
	var lookedUp, refused sync.Map
	proxy := spec.Egress.(*egress.Proxy)
	proxy.Refused = func(r egress.Refusal) { refused.Store(r.Target.Host, true) }
	proxy.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
		if lookedUp.Store(host, true); host == "missing.listed.test" {
			return nil, &net.DNSError{IsNotFound: true}
		}
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	spec.Names = proxy.Names(proxy.Policy.Allow)
	box := sandboxtest.Open(t, needNamespaces(t, Options{}).Open, spec)
	for host, want := range map[string]string{
		"a.listed.test:" + port: "reached", "B.Listed.test:" + port: "reached", "portless.test:" + port: "reached",
		"a.listed.test:1": "connection refused", "portless.test:443": "portless.test:443",
		"missing.listed.test": "no such host", "unlisted.test": "no such host", "above.test": "no such host",
	} {
		if out, _ := box.Try(shell(`NO_PROXY='*' ROLE=get /test "http://$1"`, host)); !strings.Contains(out, want) {
			t.Errorf("%s gives %q", host, out)
		}
	}
	box.Prints("", shell("getent ahosts a.listed.test >/dev/null"))
	_, leaked := lookedUp.Load("unlisted.test")
	_, toldOfName := refused.Load("above.test")
	_, toldOfPort := refused.Load("portless.test")
	if leaked || !toldOfName || !toldOfPort {
		t.Errorf("an unlisted name was looked up: %v; refusals were reported: %v, %v", leaked, toldOfName, toldOfPort)
	}
}

func TestCommandsTrustThePrivateAuthorityOfTheDaemon(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(greeting))
	defer server.Close()
	dir, address := t.TempDir(), server.Listener.Addr().String()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("private")}))
	must(t, os.WriteFile(dir+"/ca.pem", []byte("\uFEFF"+strings.ReplaceAll(certificate+key, "\n", "\r\n")), 0o600))
	for name, value := range map[string]string{"SSL_CERT_FILE": dir + "/ca.pem", "NODE_EXTRA_CA_CERTS": dir + "/ca.pem", "SSL_CERT_DIR": dir} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			box := sandboxtest.Open(t, needNamespaces(t, Options{}).Open, reaching(t, address, address))
			box.Prints("reached", shell(`ROLE=get /test "$1"`, server.URL))
			box.Fails(`grep PRIVATE "$GIT_SSL_CAINFO"`)
		})
	}
}

func TestANameThatNeedsApprovalIsNotLookedUpWithoutIt(t *testing.T) {
	spec := reaching(t, "", "*")
	proxy, asked := spec.Egress.(*egress.Proxy), make(chan string, 1)
	proxy.Ask = func(_ context.Context, target egress.Target) bool {
		asked <- target.String()
		return false
	}
	proxy.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
		t.Errorf("%s was looked up", host)
		return nil, os.ErrNotExist
	}
	spec.Names = proxy.Names(proxy.Policy.Ceiling)
	sandboxtest.Open(t, needNamespaces(t, Options{}).Open, spec).Fails(`NO_PROXY='*' ROLE=get /test http://any.test`)
	if len(asked) == 0 || <-asked != "any.test:80" {
		t.Error("nobody was asked about any.test:80")
	}
}

func TestOnlyANetworkThatWasNotUsedServesAnotherSandbox(t *testing.T) {
	for _, ration := range []bool{false, true} {
		b := needNamespaces(t, Options{Ration: ration})
		leftBy := func(script string) int {
			box := sandboxtest.Open(t, b.Open, reaching(t, "", ""))
			b.host.nursery.idle.close()
			if out, exit := box.Try(shell(script)); exit.Code != 0 {
				t.Fatalf("%s: %s", script, out)
			}
			must(t, box.Close())
			return len(b.host.nursery.idle)
		}
		const isNew, connect = `grep -Eq '^ *lo:( +0)+$' /proc/net/dev`, `ROLE=get /test http://127.0.0.1:1 || ! `
		if got := fmt.Sprint(leftBy(isNew), leftBy(isNew), leftBy(connect+isNew), leftBy(isNew)); got != "1 1 0 1" {
			t.Errorf("the sandboxes left these many networks: %s", got)
		}
	}
}
