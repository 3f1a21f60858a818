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

// FailoverClient is an [HTTPClient] for requests to address that moves on to the
// gateway's other nodes when one fails. It starts with those in nodes, and calls
// learned, if that is set, when the gateway lists different ones. All share the pin.
func FailoverClient(address string, pin Pin, nodes string, learned func(nodes string)) *http.Client {
	client := HTTPClient(pin)
	first, err := url.Parse(address)
	if err != nil {
		return client // each request will say what is wrong
	}
	f := &failover{next: client.Transport, first: first, learned: learned}
	f.setNodes(nodes)
	client.Transport = f
	return client
}

type failover struct {
	next    http.RoundTripper
	first   *url.URL
	learned func(string)

	mu    sync.Mutex
	nodes string
	// ring has first and the other nodes. The one in use is at its start.
	ring []*url.URL
}

func (f *failover) setNodes(nodes string) {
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

func (f *failover) RoundTrip(req *http.Request) (*http.Response, error) {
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

func (f *failover) redirect(req *http.Request, node *url.URL) *http.Request {
	if node == f.first {
		return req
	}
	moved := req.Clone(req.Context())
	moved.Host, moved.URL.Scheme, moved.URL.Host = "", node.Scheme, node.Host
	moved.URL.Path, moved.URL.RawPath = strings.TrimPrefix(req.URL.Path, f.first.Path), strings.TrimPrefix(req.URL.RawPath, f.first.EscapedPath())
	return moved
}

// note learns from a node's response, which is nil if there was none.
func (f *failover) note(node *url.URL, resp *http.Response) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if resp != nil {
		if nodes := resp.Header.Get(NodesHeader); nodes != "" && nodes != f.nodes {
			if f.setNodes(nodes); f.learned != nil {
				f.learned(nodes)
			}
		}
	}
	if (resp == nil || resp.StatusCode == http.StatusServiceUnavailable) && f.ring[0].Host == node.Host {
		f.ring = append(slices.Clone(f.ring[1:]), f.ring[0])
	}
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (f *failover) CloseIdleConnections() { f.next.(*transport).CloseIdleConnections() }
