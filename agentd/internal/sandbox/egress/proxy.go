package egress

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
)

// maxConnections bounds the daemon's files that one sandbox can tie up.
const maxConnections = 512

// Proxy speaks HTTP, CONNECT and SOCKS5 on one listener, for one sandbox. Its
// functions may be called concurrently, and not after Serve has returned.
type Proxy struct {
	Policy Policy
	// Ask, if set, decides about a target that is within the ceiling but not
	// listed. It is called once for each, and must return when ctx ends.
	Ask func(ctx context.Context, t Target) bool
	// Refused, if set, hears of the first refusal of each target, up to 256 of them.
	Refused func(Refusal)
	// Direct, if set, answers the requests that are for the proxy's own address, which spares a sandbox a second port.
	Direct http.Handler
	// Resolve looks up a name. The default is the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Upstream names the proxy through which a URL is reached, if any. The
	// default follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Upstream func(*url.URL) (*url.URL, error)

	ctx   context.Context // Serve's
	work  sync.WaitGroup
	slots chan struct{}

	mu        sync.Mutex
	questions map[Target]*question
	reported  map[Target]bool
}

// Serve returns when ctx ends, having closed l and every connection.
func (p *Proxy) Serve(ctx context.Context, l net.Listener) error {
	defer p.begin(ctx)()
	web := handover{l, p.ctx, make(chan *visit)}
	p.work.Go(func() { p.serveHTTP(web) })
	return p.accept(l, func(client *stream) {
		if first, err := client.reader.Peek(1); err == nil && first[0] == socksVersion {
			p.serveSOCKS(client)
		} else if err == nil {
			web.lend(client)
		}
	})
}

// begin readies p for its one use. Calling end stops its work, and waits for that.
func (p *Proxy) begin(ctx context.Context) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	p.ctx, p.questions, p.reported = ctx, map[Target]*question{}, map[Target]bool{}
	p.slots = make(chan struct{}, maxConnections)
	return func() {
		p.mu.Lock()
		cancel()
		p.mu.Unlock()
		p.work.Wait()
	}
}

// accept hands each connection to handle, until the use ends.
func (p *Proxy) accept(l net.Listener, handle func(*stream)) error {
	defer l.Close()
	defer context.AfterFunc(p.ctx, func() { _ = l.Close() })()
	for {
		conn, err := l.Accept()
		if err != nil {
			if p.ctx.Err() != nil {
				return nil
			}
			return err
		}
		p.slots <- struct{}{}
		p.work.Go(func() {
			defer func() { <-p.slots }()
			defer conn.Close()
			defer context.AfterFunc(p.ctx, func() { _ = conn.Close() })()
			handle(&stream{conn, bufio.NewReader(conn)})
		})
	}
}

func (p *Proxy) report(refusal *Refusal) {
	const maxReports = 256
	p.mu.Lock()
	first := !p.reported[refusal.Target] && len(p.reported) < maxReports
	if first {
		p.reported[refusal.Target] = true
	}
	p.mu.Unlock()
	if first && p.Refused != nil {
		p.Refused(*refusal)
	}
}

// stream is a connection from which some bytes may have been read ahead.
type stream struct {
	net.Conn
	reader *bufio.Reader
}

func (s *stream) Read(b []byte) (int, error) { return s.reader.Read(b) }

// splice copies both ways until both ends have finished sending, or either fails.
func (p *Proxy) splice(client, server *stream) {
	defer context.AfterFunc(p.ctx, func() { _ = server.Close() })()
	pump := func(to, from *stream) {
		_, err := io.CopyN(to.Conn, from.reader, int64(from.reader.Buffered()))
		if err == nil {
			_, err = io.Copy(to.Conn, from.Conn) // Between bare sockets, the kernel does this.
		}
		if half, ok := to.Conn.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			_, _ = to.Close(), from.Close()
		}
	}
	var other sync.WaitGroup
	other.Go(func() { pump(server, client) })
	pump(client, server)
	other.Wait()
}
