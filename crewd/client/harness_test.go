package client_test

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/proto"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// crew is a real gateway behind a proxy that can fail. It has no device, so its workflows are joins and gates.
type crew struct {
	t       *testing.T
	home    string
	gateway atomic.Pointer[gateway.Gateway]
	// proxied goes through the proxy, and direct does not.
	proxied, direct *client.Client
	url             string

	// allowance is how many bytes of replies each new connection carries, if it is not zero.
	allowance atomic.Int64
	// deaf makes the proxy swallow replies on the connections that it has now.
	deaf        atomic.Int64
	connections atomic.Int64
}

func startCrew(t *testing.T) *crew {
	c := &crew{t: t, home: t.TempDir()}
	c.start()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	c.url = "http://" + listener.Addr().String()
	c.proxied = must(client.New(client.Credentials{URL: c.url, Token: c.gateway.Load().Owner.Token}))
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { c.relay(conn) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		c.proxied.Close()
		c.stop()
		relays.Wait()
	})
	return c
}

func (c *crew) start() {
	g := must(gateway.Start(c.t.Context(), gateway.Config{Home: c.home, Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}))
	c.gateway.Store(g)
	c.direct = must(client.New(g.Owner))
}

func (c *crew) stop() {
	c.direct.Close()
	if err := c.gateway.Load().Close(); err != nil {
		c.t.Error(err)
	}
}

func (c *crew) relay(front net.Conn) {
	defer front.Close()
	number := c.connections.Add(1)
	back, err := net.Dial("tcp", strings.TrimPrefix(c.gateway.Load().URL, "http://"))
	if err != nil {
		return
	}
	defer back.Close()
	go func() {
		_, _ = io.Copy(back, front)
		back.Close()
	}()
	replies := io.Reader(back)
	if n := c.allowance.Load(); n > 0 {
		replies = io.LimitReader(back, n)
	}
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if number <= c.deaf.Load() {
			return len(p), nil
		}
		return front.Write(p)
	}), replies)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// workflow has a gate, then so many tasks that run nothing.
func workflow(joins int) client.Submission {
	var b strings.Builder
	b.WriteString("{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: w}, spec: {tasks: [{name: gate, approval: Go on},")
	for i := range joins {
		fmt.Fprintf(&b, "{name: t%d, needs: gate},", i)
	}
	return client.Submission{File: "w.yaml", Workflow: []byte(b.String() + "]}}")}
}

func (c *crew) submit(joins int) proto.Run {
	run, _, err := c.direct.Submit(c.t.Context(), workflow(joins))
	return must(run, err)
}

func (c *crew) answer(run proto.Run, option proto.Option) {
	pending := must(client.Collect(c.direct.Approvals(c.t.Context(), client.ApprovalFilter{Run: run.ID})))
	must(c.direct.Resolve(c.t.Context(), pending[0].RequestID, proto.Answer{Option: option}))
}
