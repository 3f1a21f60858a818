// Package substratetest is a stand-in for an Agent Substrate cluster, on grpc-go.
//
// It refuses what Substrate's API says that it refuses, and really runs the
// commands: an actor is a local sandbox, whose image is this machine. It needs
// Linux with user namespaces. It records egress policies, and gives actors no network.
package substratetest

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/http/httptest"
	"os"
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

	mu        sync.Mutex
	token     string
	faults    map[string]codes.Code
	calls     map[string]int
	atespaces map[string]bool
	templates map[wire.Ref]wire.Template
	actors    map[wire.Ref]*actor
}

// Start serves the control API over TLS, and the router in the clear, both on loopback.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{
		t: t, dir: t.TempDir(), faults: map[string]codes.Code{}, calls: map[string]int{},
		atespaces: map[string]bool{}, templates: map[wire.Ref]wire.Template{}, actors: map[wire.Ref]*actor{},
	}
	var err error
	c.machines, err = local.New(local.Options{StateDir: t.TempDir()})
	c.must(err)
	t.Cleanup(func() { c.must(c.machines.Close()) })

	certified := httptest.NewTLSServer(nil)
	certified.Close()
	c.Settings = substrate.Settings{
		Endpoint:  "https://" + c.serve(c.control, grpc.Creds(credentials.NewServerTLSFromCert(&certified.TLS.Certificates[0]))),
		Router:    "http://" + c.serve(c.route),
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

func (c *Cluster) serve(handle func(call) error, options ...grpc.ServerOption) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	server := grpc.NewServer(append(options, grpc.ForceServerCodec(strictCodec{}), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		full, _ := grpc.MethodFromServerStream(stream)
		service, method, _ := strings.Cut(full[1:], "/")
		c.mu.Lock()
		c.calls[method]++
		fault := c.faults[method]
		c.mu.Unlock()
		if fault != codes.OK {
			return status.Error(fault, "the test has broken "+method)
		}
		return handle(call{stream, service, method})
	}))...)
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	c.t.Cleanup(server.Stop)
	return listener.Addr().String()
}

type call struct {
	grpc.ServerStream
	service, method string
}

func (c call) header(name string) string {
	return strings.Join(metadata.ValueFromIncomingContext(c.Context(), name), ",")
}

// unary serves a call that has one request and one reply.
func unary[Request, Reply any](c call, handle func(Request) (Reply, error)) error {
	var request Request
	if err := c.RecvMsg(&request); err != nil {
		return err
	}
	reply, err := handle(request)
	if err != nil {
		return err
	}
	return c.SendMsg(reply)
}

// strictCodec refuses a field that the method's request does not have.
type strictCodec struct{}

func (strictCodec) Name() string                  { return "proto" }
func (strictCodec) Marshal(v any) ([]byte, error) { return wire.Marshal(v), nil }

func (strictCodec) Unmarshal(data []byte, v any) error {
	if err := wire.Unmarshal(slices.Clone(data), v); err != nil || len(wire.Marshal(v)) == len(data) {
		return err
	}
	return fmt.Errorf("the request has fields that a %T does not", v)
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
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults[method] = code
}

// Calls returns how often a method has been called.
func (c *Cluster) Calls(method string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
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
