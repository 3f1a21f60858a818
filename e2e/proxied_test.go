//go:build linux

package e2e_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
)

// officeProxy wants a password, and opens TLS with a certificate that only the
// office trusts. It alone knows where its hosts are: their names do not resolve.
func officeProxy(t *testing.T, secure bool, hosts map[string]string) (address string, certificate []byte) {
	inspector := httptest.NewTLSServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: hosts[r.In.Host]})
	}})
	t.Cleanup(inspector.Close)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic bWU6cEBzcw==" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		inner, err := net.Dial("tcp", inspector.Listener.Addr().String())
		if err != nil {
			return
		}
		defer inner.Close()
		outer, _, _ := http.NewResponseController(w).Hijack()
		defer outer.Close()
		_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(inner, outer)
			_ = inner.Close()
		}()
		_, _ = io.Copy(outer, inner)
	}))
	if secure {
		proxy.TLS = &tls.Config{Certificates: inspector.TLS.Certificates}
		proxy.StartTLS()
	} else {
		proxy.Start()
	}
	t.Cleanup(proxy.Close)
	return strings.Replace(proxy.URL, "://", "://me:p%40ss@", 1), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: inspector.Certificate().Raw})
}

func TestEverythingWorksThroughAnAuthenticatingProxyWithAPrivateCA(t *testing.T) {
	for name, secure := range map[string]bool{"http": false, "https": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const gateway = "https://gateway.example.com"
			crew := crewtest.Start(t)
			model := modeltest.Start(t, modeltest.Script(modeltest.Write("note.txt", "kept"), modeltest.Say("Through the proxy.")))
			model.Key = "sk-office"
			proxy, certificate := officeProxy(t, secure, map[string]string{
				"gateway.example.com": crew.Address(), "model.example.com": strings.Split(model.URL, "/")[2],
			})
			inOffice := func(env ...string) *crewtest.Machine {
				m := crewtest.NewMachine(t)
				m.Env = append(append(m.Env, env...), "HTTPS_PROXY="+proxy, "SSL_CERT_FILE="+m.Write("office.pem", string(certificate)))
				return m
			}

			code := crew.Axcrew("invite")
			stranger := inOffice()
			stranger.Write("office.pem", "")
			stranger.Start("ax", "crew", "pair", code, "--gateway", gateway).Expect(4, pairing.ErrUntrusted.Error())

			// The laptop has no settings: its one key is enough for it to offer a model.
			laptop := inOffice("DEEPSEEK_API_KEY=sk-office", "DEEPSEEK_BASE_URL=https://model.example.com/v1")
			laptop.Run("ax", "crew", "pair", code, "--gateway", gateway)
			laptop.Start("ax", "crew", "connect").AwaitSaid("msg=connected")

			ci := inOffice("AXCREW_URL="+gateway, "AXCREW_TOKEN="+crew.Credentials.Token)
			events := ci.Run("axcrew", "run", "--json", ci.Write("work.yaml", `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: w},
spec: {tasks: [{name: agent, prompt: Do it, artifacts: [note.txt]}]}}`))
			for _, part := range []string{"agent.update", "Through the proxy.", "note.txt", "run.completed"} {
				crewtest.Equal(t, strings.Contains(events, part), true)
			}
		})
	}
}
