//go:build linux || darwin

package local

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func init() {
	roles["get"] = func(args []string) error {
		response, err := http.Get(args[0]) //nolint:noctx // The sandbox ends it.
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.Copy(os.Stdout, response.Body)
		return err
	}
}

func TestTheProxyIsTheOnlyWayOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	defer server.Close()
	address := server.Listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer datagrams.Close()
	rules, err := egress.ParseRules([]string{"allowed.test:" + port, address})
	must(t, err)
	spec := withSelf(t, sandbox.Spec{Egress: &egress.Proxy{
		Policy: egress.Policy{Allow: rules[:1], Ceiling: rules},
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		},
	}})

	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		spec.Workspace = t.TempDir()
		box := sandboxtest.Open(t, open, spec)
		as := func(role string, args ...string) sandbox.Command {
			return sandbox.Command{Argv: append([]string{box.Path("/test")}, args...), Env: []string{"ROLE=" + role}}
		}
		box.Prints("reached", as("get", "http://allowed.test:"+port))
		if out, _ := box.Try(as("get", "http://other.test:"+port)); !strings.Contains(out, "other.test:"+port+" is not") {
			t.Errorf("the refusal reads %q", out)
		}
		if _, exit := box.Try(as("dial", "tcp", address)); exit.Code != 1 {
			t.Error("reached the server directly")
		}

		// A datagram from inside would arrive before one that is sent afterwards.
		box.Try(as("dial", "udp", datagrams.LocalAddr().String()))
		_, err := datagrams.WriteTo([]byte("outside"), datagrams.LocalAddr())
		must(t, err)
		buf := make([]byte, 16)
		if n, _, _ := datagrams.ReadFrom(buf); string(buf[:n]) != "outside" {
			t.Errorf("the datagram %q left the sandbox", buf[:n])
		}
	})
}

type greeter struct{}

func (greeter) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(l)
}

func TestMetadataAnswersInside(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, withSelf(t, sandbox.Spec{Metadata: greeter{}}))
		box.Prints("hello", shell(`ROLE=get "$1" "$AX_METADATA_URL"`, box.Path("/test")))
	}, None)
}
