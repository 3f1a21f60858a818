package gateway

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/api"
	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/desktop/ui"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// passedOnHeader marks a request that a node has passed on, so that it cannot go round in a circle.
const passedOnHeader = "Crew-Passed-On"

var errNoLeader = proto.Errorf(proto.CodeUnavailable, "this node of the gateway has no leader: an election is under way, most nodes are out of reach, or its store has failed").
	WithHint("Try again. Nothing can change until a majority of the nodes is up, but running tasks go on. If most are lost for good, see `axcrew recover --help`.")

// front is what the port serves: the handler of the node's present role.
type front struct {
	role  atomic.Pointer[roleHandler]
	nodes atomic.Pointer[string]
	peers cluster.Peers
}

type roleHandler struct {
	http.Handler
	// ctx ends with the role, and so do its requests.
	ctx context.Context
	// lease is nil unless another node could take the role.
	lease *cluster.Lease
}

// assume ends the node's role, and starts another. After an error the node has none.
func (n *node) assume(ctx context.Context, start func(context.Context) (http.Handler, error)) error {
	_ = n.role.end() // nothing in a role can fail to stop
	handler, err := start(ctx)
	if err != nil {
		_ = n.role.end()
		return err
	}
	n.front.role.Store(&roleHandler{handler, n.role.spawn(func(context.Context) {}), n.lease})
	n.nowServing()
	return nil
}

func (f *front) nodeList() string {
	if nodes := f.nodes.Load(); nodes != nil {
		return *nodes
	}
	return ""
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == cluster.MembersPath {
		f.peers.ServeHTTP(w, r)
		return
	}
	if nodes := f.nodeList(); nodes != "" && r.Header.Get(passedOnHeader) == "" {
		w.Header().Set(pairing.NodesHeader, nodes)
	}
	role := f.role.Load()
	// That this node is up must not depend on its leader.
	ownHealth := r.URL.Path == pairing.HealthPath && r.Header.Get(pairing.ProgressHeader) == ""
	if ownHealth || role == nil || role.ctx.Err() != nil || !role.lease.Holds(time.Now()) {
		leaderless(w, r, true)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(role.ctx, cancel)()
	role.ServeHTTP(w, r.WithContext(ctx))
}

func leaderless(w http.ResponseWriter, r *http.Request, notBegun bool) {
	if r.URL.Path == pairing.HealthPath {
		api.WriteHealth(w)
		return
	}
	refusal := *errNoLeader
	refusal.NotBegun = notBegun
	api.WriteError(w, &refusal)
}

// passOn returns a handler that has another node serve every request, sockets included.
func passOn(leader string, transport http.RoundTripper, logger *slog.Logger) (http.Handler, error) {
	target, err := url.Parse(leader)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
			r.Out.Host = r.In.Host // which a browser's Origin is checked against
			r.Out.Header.Set(passedOnHeader, "1")
		},
		Transport: transport, FlushInterval: -1, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, _ error) { leaderless(w, r, false) },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(passedOnHeader) != "" {
			leaderless(w, r, true)
			return
		}
		proxy.ServeHTTP(w, r)
	}), err
}

// serve answers on the listener until ctx ends.
func (f *front) serve(ctx context.Context, listener net.Listener, logger *slog.Logger) {
	server := &http.Server{
		Handler:           &transfers{next: ui.Handler(f), timeout: stallTimeout},
		ReadHeaderTimeout: handshakeTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    256 << 10,
		// Sockets end with this context. Shutdown does not know of them.
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		logger.Error("the gateway's port has failed", "error", err)
	}
	closing, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
}
