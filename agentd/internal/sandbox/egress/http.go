package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"
)

var silent = log.New(io.Discard, "", 0)

type (
	visitKey struct{}
	routeKey struct{}
)

func (p *Proxy) serveHTTP(l handover) {
	transport := &http.Transport{
		DisableCompression:  true,
		MaxIdleConns:        32,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     time.Minute,
		Proxy: func(r *http.Request) (*url.URL, error) {
			return r.Context().Value(routeKey{}).(route).upstream, nil
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			if r := ctx.Value(routeKey{}).(route); r.upstream == nil {
				return dialFirst(ctx, r.addresses, r.target.Port)
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	defer transport.CloseIdleConnections()
	forwarder := &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery // As it was sent, even if package url cannot parse it.
		},
		FlushInterval: -1,
		ErrorLog:      silent,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, err) },
	}
	server := http.Server{
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          silent,
		ConnContext: func(_ context.Context, conn net.Conn) context.Context {
			return context.WithValue(p.ctx, visitKey{}, conn)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			v := r.Context().Value(visitKey{}).(*visit)
			v.handling.Lock()
			defer v.handling.Unlock()
			if p.ctx.Err() != nil {
				return
			}
			switch {
			case r.Method == http.MethodConnect:
				p.connect(w, r, v)
			case r.URL.Host == "" && p.Direct != nil:
				p.Direct.ServeHTTP(w, r)
			default:
				p.forward(w, r, forwarder)
			}
		}),
	}
	_ = server.Serve(l)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, forwarder http.Handler) {
	t, err := newTarget(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80"))
	if err != nil || r.URL.Scheme != "http" {
		http.Error(w, "This is a proxy. Send it a whole http:// URL, or CONNECT.", http.StatusBadRequest)
		return
	}
	way, err := p.route("http", t)
	if err != nil {
		fail(w, err)
		return
	}
	forwarder.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, way)))
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request, v *visit) {
	t, err := newTarget(r.URL.Hostname(), r.URL.Port())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	server, err := p.tunnel(t)
	refusal, refused := errors.AsType[*Refusal](err)
	if err != nil && !refused {
		fail(w, err)
		return
	}
	if !refused {
		defer server.Close()
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	if refused {
		// The status line is all that clients show of a failed CONNECT.
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 403 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", refusal)
		return
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	// A client may have sent ahead, into either buffer.
	if _, err := io.CopyN(server, buffered, int64(buffered.Reader.Buffered())); err == nil {
		p.splice(v.stream, server)
	}
}

func fail(w http.ResponseWriter, err error) {
	if _, refused := errors.AsType[*Refusal](err); refused {
		http.Error(w, err.Error(), http.StatusForbidden)
	} else {
		http.Error(w, "egress failed: "+err.Error(), http.StatusBadGateway)
	}
}
