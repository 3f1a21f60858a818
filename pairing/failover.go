package pairing

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// NodesHeader lists, with commas between, the addresses of a gateway that has, or has had, several nodes.
const NodesHeader = "Crew-Nodes"

const (
	// trustFor is how long after an answer a node is taken to be up.
	trustFor = 3 * time.Second
	// headStart is how long a node has to say that it is up, before the next is asked too.
	headStart = 300 * time.Millisecond
)

// Failover is a [Watched] transport for requests to one address, that sends them to whichever
// of the gateway's nodes is up. All of them have the same pin. It never sends a request twice.
type Failover struct {
	// Learned, if set, is called when the gateway lists different nodes. Calls do not overlap.
	Learned func(nodes string)

	next *Watched
	// given is the address that requests are for.
	given    *url.URL
	learning sync.Mutex

	mu sync.Mutex
	// address is the given one, until that is seen to be a node that has left.
	address, nodes string
	// ring has address and the other nodes. The one in use is at its start, and last answered at answeredAt.
	ring       []string
	answeredAt time.Time
}

// NewFailover returns a transport that knows the given nodes to begin with.
func NewFailover(address string, pin CertificatePin, nodes string) (*Failover, error) {
	if err := CheckURL(address); err != nil {
		return nil, err
	}
	f := &Failover{next: NewWatched(pin), address: strings.TrimRight(address, "/")}
	f.given, _ = url.Parse(f.address)
	f.ring = []string{f.address}
	f.setNodes(nodes)
	return f, nil
}

// Client returns a client that uses the transport, and follows no redirect.
func (f *Failover) Client() *http.Client { return clientOn(f) }

// Address returns the address to save: the given one, or another node's if that has left the gateway.
func (f *Failover) Address() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.address
}

// Learn takes the gateway's list of its nodes, unless that is empty.
func (f *Failover) Learn(nodes string) {
	f.learning.Lock()
	defer f.learning.Unlock()
	if changed := f.setNodes(nodes); changed && f.Learned != nil {
		f.Learned(nodes)
	}
}

func (f *Failover) setNodes(nodes string) (changed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if nodes == "" || nodes == f.nodes {
		return false
	}
	ring, inUse := f.usable(nodes), f.ring[0]
	switch {
	case slices.Contains(ring, f.address):
	case len(ring) > 0 && slices.Contains(f.usable(f.nodes), f.address):
		f.address = ring[0]
	default:
		ring = slices.Insert(ring, 0, f.address)
	}
	f.nodes, f.ring = nodes, ring
	f.turnTo(inUse)
	return true
}

// usable returns the addresses in a list that this machine can use.
func (f *Failover) usable(nodes string) (addresses []string) {
	for node := range strings.SplitSeq(nodes, ",") {
		node = strings.TrimRight(strings.TrimSpace(node), "/")
		// Another machine's loopback is not ours.
		if CheckURL(node) == nil && (!OnLoopback(node) || IsLoopback(f.given.Hostname())) {
			addresses = append(addresses, node)
		}
	}
	return addresses
}

// turnTo puts a node in use, if it is known. The lock must be held.
func (f *Failover) turnTo(node string) {
	at := max(slices.Index(f.ring, node), 0)
	f.ring = slices.Concat(f.ring[at:], f.ring[:at])
}

// RoundTrip implements [http.RoundTripper].
func (f *Failover) RoundTrip(req *http.Request) (*http.Response, error) {
	f.mu.Lock()
	ring, trusted := f.ring, time.Since(f.answeredAt) < trustFor
	f.mu.Unlock()
	node := ring[0]
	if len(ring) > 1 && !trusted {
		node = f.firstUp(req.Context(), ring)
	}
	resp, err := f.next.RoundTrip(f.redirect(req, node))
	if err == nil {
		f.Learn(resp.Header.Get(NodesHeader))
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.turnTo(node)
	f.answeredAt = time.Now()
	if err != nil || resp.StatusCode == http.StatusServiceUnavailable {
		f.turnTo(f.ring[1%len(f.ring)])
		f.answeredAt = time.Time{}
	}
	return resp, err
}

// firstUp returns the node that first says that it is up, or else the first of all, whose failure will say why.
// A request that was sent to a frozen node would be in doubt, and could not always be repeated.
func (f *Failover) firstUp(ctx context.Context, nodes []string) string {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	up := make(chan string, len(nodes)) // gets "" for one that is not
	for asked, down := 0, 0; down < len(nodes); {
		var impatient <-chan time.Time
		if asked < len(nodes) {
			go func(node string) {
				if _, err := askHealth(ctx, f.next.pooled, node, http.Header{}); err != nil {
					node = ""
				}
				up <- node
			}(nodes[asked])
			asked, impatient = asked+1, time.After(headStart)
		}
		select {
		case <-impatient:
		case node := <-up:
			if node != "" {
				return node
			}
			down++
		}
	}
	return nodes[0]
}

func (f *Failover) redirect(req *http.Request, node string) *http.Request {
	to, _ := url.Parse(node)
	if *to == *f.given {
		return req
	}
	moved := req.Clone(req.Context())
	moved.Host, moved.URL.Scheme, moved.URL.Host = "", to.Scheme, to.Host
	moved.URL.Path = to.Path + strings.TrimPrefix(req.URL.Path, f.given.Path)
	moved.URL.RawPath = to.EscapedPath() + strings.TrimPrefix(req.URL.EscapedPath(), f.given.EscapedPath())
	return moved
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (f *Failover) CloseIdleConnections() { f.next.CloseIdleConnections() }
