package pairing

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// NodesHeader lists, with commas between, the addresses of a gateway that has several nodes.
const NodesHeader = "Crew-Nodes"

// Failover is a transport for requests to one address, that moves on to the
// gateway's other nodes when one fails. All of them have the same pin.
type Failover struct {
	// Learned, if set, is called when the gateway lists different nodes.
	Learned func(nodes string)

	next  http.RoundTripper
	first *url.URL

	mu    sync.Mutex
	nodes string
	// ring has first and the other nodes. The one in use is at its start.
	ring []*url.URL
}

// NewFailover returns a transport that knows the given nodes to begin with.
func NewFailover(address string, pin Pin, nodes string) (*Failover, error) {
	if err := CheckURL(address); err != nil {
		return nil, err
	}
	f := &Failover{next: Transport(pin)}
	f.first, _ = url.Parse(strings.TrimRight(address, "/"))
	f.setNodes(nodes)
	return f, nil
}

// Client returns an [HTTPClient] that uses the transport.
func (f *Failover) Client() *http.Client {
	client := HTTPClient("")
	client.Transport = f
	return client
}

// Learn takes the gateway's list of its nodes, unless that is empty.
func (f *Failover) Learn(nodes string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if nodes != "" && nodes != f.nodes {
		if f.setNodes(nodes); f.Learned != nil {
			f.Learned(nodes)
		}
	}
}

func (f *Failover) setNodes(nodes string) {
	ring := []*url.URL{f.first}
	for node := range strings.SplitSeq(nodes, ",") {
		node = strings.TrimSpace(node)
		// Another machine's loopback is not ours.
		if u, _ := url.Parse(node); CheckURL(node) == nil && u.Host != f.first.Host && (!IsLoopback(u.Hostname()) || IsLoopback(f.first.Hostname())) {
			ring = append(ring, u)
		}
	}
	inUse := max(slices.IndexFunc(ring, func(u *url.URL) bool { return len(f.ring) > 0 && u.Host == f.ring[0].Host }), 0)
	f.nodes, f.ring = nodes, slices.Concat(ring[inUse:], ring[:inUse])
}

// RoundTrip implements [http.RoundTripper].
func (f *Failover) RoundTrip(req *http.Request) (*http.Response, error) {
	for tries := 1; ; tries++ {
		f.mu.Lock()
		node, count := f.ring[0], len(f.ring)
		f.mu.Unlock()
		resp, err := f.next.RoundTrip(f.redirect(req, node))
		f.note(node, resp)
		// Only a request that was never sent can safely go to the next node at once.
		op, ok := errors.AsType[*net.OpError](err)
		if !ok || op.Op != "dial" || tries >= count || req.Body != nil && req.GetBody == nil {
			return resp, err
		}
		if req = req.Clone(req.Context()); req.Body != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func (f *Failover) redirect(req *http.Request, node *url.URL) *http.Request {
	if node == f.first {
		return req
	}
	moved := req.Clone(req.Context())
	moved.Host, moved.URL.Scheme, moved.URL.Host = "", node.Scheme, node.Host
	moved.URL.Path, moved.URL.RawPath = strings.TrimPrefix(req.URL.Path, f.first.Path), strings.TrimPrefix(req.URL.RawPath, f.first.EscapedPath())
	return moved
}

// note learns from a node's response, which is nil if there was none.
func (f *Failover) note(node *url.URL, resp *http.Response) {
	if resp != nil {
		f.Learn(resp.Header.Get(NodesHeader))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if (resp == nil || resp.StatusCode == http.StatusServiceUnavailable) && f.ring[0].Host == node.Host {
		f.ring = append(slices.Clone(f.ring[1:]), f.ring[0])
	}
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (f *Failover) CloseIdleConnections() { f.next.(*transport).CloseIdleConnections() }
