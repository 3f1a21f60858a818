package crewtest

import (
	"context"
	"io"
	"net"
	"sync"
)

// Proxy stands between the gateway and its clients, and can cut them off.
type Proxy struct {
	URL string

	mu sync.Mutex
	// era ends at the next cut. While down, it has already.
	era context.Context
	cut context.CancelFunc
	// mute drops the gateway's replies on new connections.
	mute bool
}

// Proxy starts a proxy to the gateway.
func (c *Crew) Proxy() *Proxy {
	c.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(c.t, err)
	p := &Proxy{URL: "http://" + listener.Addr().String()}
	p.Up()
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { p.relay(conn, c.Address()) })
		}
	})
	c.t.Cleanup(func() {
		_ = listener.Close()
		p.Down()
		relays.Wait()
	})
	return p
}

func (p *Proxy) relay(near net.Conn, target string) {
	defer near.Close()
	p.mu.Lock()
	era, mute := p.era, p.mute
	p.mute = false
	p.mu.Unlock()
	far, err := new(net.Dialer).DialContext(era, "tcp", target)
	if err != nil {
		return
	}
	defer context.AfterFunc(era, func() { _ = far.Close() })()
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	if mute {
		_, _ = far.Read(make([]byte, 1))
		return
	}
	_, _ = io.Copy(near, far)
}

// Down closes every connection, and each new one until [Proxy.Up].
func (p *Proxy) Down() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Up lets connections through.
func (p *Proxy) Up() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.era, p.cut = context.WithCancel(context.Background())
}

// Cut closes the present connections only.
func (p *Proxy) Cut() {
	p.Down()
	p.Up()
}

// LoseNextReply closes the next connection as soon as the gateway starts to answer on it.
func (p *Proxy) LoseNextReply() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mute = true
}
