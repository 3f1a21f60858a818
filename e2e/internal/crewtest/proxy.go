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
	// allowance, if above zero, is how many more bytes may pass before the connections stall. stalls counts the times that they have.
	allowance int
	stalls    int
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
	era, mute, stalls := p.era, p.mute, p.stalls
	p.mute = false
	p.mu.Unlock()
	far, err := new(net.Dialer).DialContext(era, "tcp", target)
	if err != nil {
		return
	}
	defer context.AfterFunc(era, func() { _ = far.Close() })()
	go func() {
		_, _ = io.Copy(stalling{far, p, era, stalls}, near)
		_ = far.Close()
	}()
	if mute {
		_, _ = far.Read(make([]byte, 1))
		return
	}
	_, _ = io.Copy(stalling{near, p, era, stalls}, far)
}

// stalling passes nothing on once the proxy has stalled more often than it had at first.
type stalling struct {
	io.Writer
	proxy  *Proxy
	era    context.Context
	stalls int
}

func (s stalling) Write(data []byte) (int, error) {
	if s.proxy.count(len(data)) > s.stalls {
		<-s.era.Done()
	}
	if err := s.era.Err(); err != nil { // The connection is closed a moment later, and nothing may pass meanwhile.
		return 0, err
	}
	return s.Writer.Write(data)
}

// count takes bytes from the allowance, and returns how often the proxy has stalled.
func (p *Proxy) count(bytes int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if 0 < p.allowance && p.allowance <= bytes {
		p.stalls++
	}
	p.allowance = max(p.allowance-bytes, 0)
	return p.stalls
}

// Stalled reports whether the allowance of a StallAfter has run out.
func (p *Proxy) Stalled() bool { return p.count(0) > 0 }

// StallAfter has all open connections go silent, without closing, once so many more bytes have passed. Later ones work.
func (p *Proxy) StallAfter(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowance = bytes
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
