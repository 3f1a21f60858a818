package egress

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long one address is tried before the next is tried too.
	headStart = 250 * time.Millisecond
)

// route is a way to a target that the policy has allowed.
type route struct {
	target    Target
	addresses []netip.Addr
	upstream  *url.URL // nil for a direct one
}

func (p *Proxy) route(scheme string, t Target) (r route, err error) {
	find := p.Upstream
	if find == nil {
		find = httpproxy.FromEnvironment().ProxyFunc()
	}
	r.target = t
	if r.upstream, err = find(&url.URL{Scheme: scheme, Host: t.String()}); err != nil {
		return r, errors.New("the device's proxy setting is not valid") // The error may quote its password.
	}
	r.addresses, err = p.decide(p.ctx, t, r.upstream != nil)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		p.report(refusal)
	}
	return r, err
}

// tunnel connects to t, if the policy allows.
func (p *Proxy) tunnel(t Target) (*stream, error) {
	r, err := p.route("https", t)
	if err != nil {
		return nil, err
	}
	return r.dial(p.ctx)
}

// dial reaches only the addresses that were checked, unless there is an
// upstream proxy. That is given the name, by which such proxies filter.
func (r route) dial(ctx context.Context) (*stream, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	var conn net.Conn
	var err error
	switch {
	case r.upstream == nil:
		conn, err = dialFirst(ctx, r.addresses, r.target.Port)
	case r.upstream.Scheme == "http" || r.upstream.Scheme == "https":
		return r.connect(ctx)
	default:
		var dialer proxy.Dialer
		if dialer, err = proxy.FromURL(r.upstream, proxy.Direct); err == nil {
			conn, err = dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", r.target.String())
		}
	}
	if err != nil {
		return nil, err
	}
	return &stream{conn, bufio.NewReader(conn)}, nil
}

// dialFirst returns the first connection that any of addresses accepts.
func dialFirst(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(addresses))
	var errs []error
	for next := 0; len(errs) < len(addresses); {
		var impatient <-chan time.Time
		if next < len(addresses) {
			address := netip.AddrPortFrom(addresses[next], port)
			next, impatient = next+1, time.After(headStart)
			go func() {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
				if err != nil {
					failed <- err
					return
				}
				select {
				case won <- conn:
				case <-ctx.Done():
					_ = conn.Close()
					failed <- ctx.Err()
				}
			}()
		}
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			errs = append(errs, err)
		case <-impatient:
		}
	}
	return nil, errors.Join(errs...)
}
