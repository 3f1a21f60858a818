// Package substratetest is a stand-in for an Agent Substrate cluster, on grpc-go.
//
// It refuses what Substrate's API says that it refuses, and really runs the
// commands: an actor is a local sandbox, whose image is this machine. It needs
// Linux with user namespaces. It records egress policies, and gives actors no network.
package substratetest

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

// Image is a name that the cluster accepts.
var Image = "registry.test/image@sha256:" + strings.Repeat("0", 64)

// Cluster lasts as long as its test.
type Cluster struct {
	Settings substrate.Settings
	t        testing.TB
	dir      string
	machines *local.Backend

	faultsMu sync.Mutex
	faults   map[string]codes.Code
	calls    map[string]int

	mu        sync.Mutex
	token     string
	atespaces map[string]bool
	// templates and actors are by ATESPACE/NAME.
	templates map[string]*wire.Template
	actors    map[string]*actor
}

// Start serves the control API over TLS, and the router in the clear, both on loopback.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{
		t: t, dir: t.TempDir(), faults: map[string]codes.Code{}, calls: map[string]int{},
		atespaces: map[string]bool{}, templates: map[string]*wire.Template{}, actors: map[string]*actor{},
	}
	var err error
	c.machines, err = local.New(local.Options{StateDir: t.TempDir()})
	c.must(err)
	t.Cleanup(func() { c.must(c.machines.Close()) })

	certified := httptest.NewTLSServer(nil)
	certified.Close()
	endpoint := c.newServer(grpc.Creds(credentials.NewServerTLSFromCert(&certified.TLS.Certificates[0])), grpc.ChainUnaryInterceptor(c.authorize))
	wire.RegisterControlServer(endpoint, control{Cluster: c})
	routed := c.newServer()
	wire.RegisterProcessServiceServer(routed, router{Cluster: c})
	wire.RegisterFileSystemServiceServer(routed, router{Cluster: c})
	c.Settings = substrate.Settings{
		Endpoint: "https://" + c.serve(endpoint), Router: "http://" + c.serve(routed),
		TokenFile: filepath.Join(c.dir, "token"), CAFile: filepath.Join(c.dir, "ca.pem"), GuestImage: Image,
	}
	c.must(os.WriteFile(c.Settings.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	c.RotateToken()
	return c
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// newServer returns one that counts calls, and fails those that the test has broken.
func (c *Cluster) newServer(options ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options, grpc.InTapHandle(func(ctx context.Context, call *tap.Info) (context.Context, error) {
		method := path.Base(call.FullMethodName)
		c.faultsMu.Lock()
		defer c.faultsMu.Unlock()
		c.calls[method]++
		return ctx, status.Error(c.faults[method], "the test has broken "+method) // nil for codes.OK
	}))...)
}

func (c *Cluster) serve(server *grpc.Server) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	c.t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func header(ctx context.Context, name string) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",")
}

// Config returns the lines of a device's config.yaml that lead to the cluster.
func (c *Cluster) Config() string {
	s := c.Settings
	return fmt.Sprintf("substrate: {endpoint: %q, router: %q, tokenFile: %q, caFile: %q, guestImage: %q}\n", s.Endpoint, s.Router, s.TokenFile, s.CAFile, s.GuestImage)
}

// RotateToken replaces the token, in its file too.
func (c *Cluster) RotateToken() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token = rand.Text()
	c.must(os.WriteFile(c.Settings.TokenFile, []byte(c.token+"\n"), 0o600))
}

// Break has every call of a method fail with a code.
func (c *Cluster) Break(method string, code codes.Code) {
	c.faultsMu.Lock()
	defer c.faultsMu.Unlock()
	c.faults[method] = code
}

// Calls returns how often a method has been called.
func (c *Cluster) Calls(method string) int {
	c.faultsMu.Lock()
	defer c.faultsMu.Unlock()
	return c.calls[method]
}

// Census counts what the cluster has.
type Census struct{ Templates, Actors, Running int }

// Census counts it now.
func (c *Cluster) Census() Census {
	c.mu.Lock()
	defer c.mu.Unlock()
	census := Census{Templates: len(c.templates), Actors: len(c.actors)}
	for a := range maps.Values(c.actors) {
		if a.guest != nil {
			census.Running++
		}
	}
	return census
}

// Egress lists what the actors may reach, as in "tls example.com:443".
func (c *Cluster) Egress() (all []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for a := range maps.Values(c.actors) {
		all = append(all, a.egress...)
	}
	slices.Sort(all)
	return all
}
