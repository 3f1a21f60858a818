// Package gateway assembles and runs a gateway, as one node or as one of several.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/pairing"
)

// What a gateway does unless it is told otherwise.
const (
	DefaultListen    = "127.0.0.1:8765"
	DefaultKeepFor   = 30 * 24 * time.Hour
	DefaultKeepBytes = 50 << 30
)

// Config says where a gateway keeps its data and how it is reached.
type Config struct {
	Home string
	// Listen is HOST:PORT. If it is empty and URL is not, it is the URL's port on every interface.
	Listen string
	// URL is the address that others use. If it is empty, it is worked out from Listen.
	URL string
	// PushServices are the Web Push services that may be called besides the browsers' own.
	PushServices []string
	// Join is an invitation for a node. It is not used by one that has joined already.
	Join string
	// KeepFor and KeepBytes bound the history of runs that have ended.
	KeepFor     time.Duration
	KeepBytes   uint64
	Certificate Certificate
	// Clock, if set, replaces the system's for scheduling.
	Clock  func() time.Time
	Logger *slog.Logger
}

// Gateway is a running gateway.
type Gateway struct {
	// URL is the address that others use.
	URL string
	// Owner is an admin's way in from this machine. It is also saved in Home.
	Owner client.Credentials

	node *node
}

// node is one process of a gateway.
type node struct {
	Config
	lifetime
	dir    string
	port   *port
	signer *pairing.Signer
	front  front

	// serving is closed once a leader, on whichever node, first answers.
	serving    chan struct{}
	nowServing func()
	cluster    atomic.Pointer[clustered]
	// admitted gets a signal when a lone node has a second to grow with.
	admitted chan struct{}
	// belonging ends, with the reason, when leave is called: the node is no longer one of the gateway's.
	belonging   context.Context
	leave       context.CancelCauseFunc
	storeFailed atomic.Bool
	// changing is held while a node is admitted or deleted, and guards newcomer.
	changing sync.Mutex
	newcomer newcomer

	// The rest belongs to the goroutine that runs the node.
	store *store
	// role has what runs only while the node leads, or while it follows a certain leader.
	role lifetime
	term uint64
	// lease is set while it leads a cluster.
	lease *cluster.Lease
}

// Start returns once the gateway is serving, which in a cluster takes a majority of the nodes. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Gateway, error) {
	config.KeepFor, config.KeepBytes = cmp.Or(config.KeepFor, DefaultKeepFor), cmp.Or(config.KeepBytes, DefaultKeepBytes)
	if config.Clock == nil {
		config.Clock = time.Now
	}
	n := &node{Config: config, dir: filepath.Join(config.Home, gatewayDir), serving: make(chan struct{}), admitted: make(chan struct{}, 1)}
	n.belonging, n.leave = context.WithCancelCause(context.Background())
	n.nowServing = sync.OnceFunc(func() { close(n.serving) })
	err := n.start(ctx)
	if err == nil {
		select {
		case <-n.serving:
		case <-n.belonging.Done():
			err = context.Cause(n.belonging)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	g := &Gateway{node: n}
	if err == nil {
		g.URL = n.port.url
		g.Owner, err = n.saveCredentials()
	}
	if err != nil {
		return nil, errors.Join(err, n.end())
	}
	return g, nil
}

// Belonging returns a context that ends, with the reason as its cause, when this node is no longer one of the gateway's.
func (g *Gateway) Belonging() context.Context { return g.node.belonging }

// Close stops the gateway. Running tasks go on, and report when it is back.
func (g *Gateway) Close() error { return g.node.end() }

func (n *node) start(ctx context.Context) (err error) {
	if err := n.lock(); err != nil {
		return err
	}
	if n.port, err = listen(n.Config); err != nil {
		return err
	}
	n.onClose(n.port.close)
	if err := n.join(ctx); err != nil {
		return err
	}
	if err := n.secure(); err != nil {
		return err
	}
	if n.signer, err = pairing.LoadSigner(filepath.Join(n.dir, tokenKeyFile)); err != nil {
		return err
	}
	if n.front.peers, err = n.peers(); err != nil {
		return err
	}

	n.onClose(n.closeStore)
	if err := n.open(ctx); err != nil {
		return err
	}
	n.spawn(n.run)
	n.spawn(func(ctx context.Context) { n.front.serve(ctx, n.port, n.Logger) })
	return nil
}

// run looks after the node until ctx ends.
func (n *node) run(ctx context.Context) {
	for tick := time.Tick(time.Second); ctx.Err() == nil && n.belonging.Err() == nil; {
		if n.cluster.Load() != nil {
			n.keepRole(ctx)
			_ = n.closeStore() // in a moment, whichever store the node should have now is opened
		}
		select {
		case <-ctx.Done():
		case <-n.belonging.Done():
		case <-n.admitted:
			n.grow(ctx)
		case <-tick:
			n.mindDisk(ctx)
		}
	}
}

// lock keeps a second gateway out of the folder. The system frees the lock when its holder dies.
func (n *node) lock() error {
	if err := os.MkdirAll(n.dir, 0o700); err != nil {
		return err
	}
	lock, holder := flock.New(filepath.Join(n.dir, "lock")), filepath.Join(n.dir, "pid")
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		pid, _ := os.ReadFile(holder)
		return fmt.Errorf("a gateway is already running on %s, as process %s\nStop it first, or set AXCREW_HOME to another folder",
			n.dir, strings.TrimSpace(string(pid)))
	}
	n.onClose(lock.Close)
	n.shedBallast()
	return os.WriteFile(holder, fmt.Appendln(nil, os.Getpid()), 0o600)
}

func (n *node) closeStore() error {
	err := n.role.end()
	if n.store != nil {
		err = errors.Join(err, n.store.end())
	}
	n.store, n.term, n.lease = nil, 0, nil
	n.cluster.Store(nil)
	return err
}

// saveCredentials lets commands on this machine use the gateway.
func (n *node) saveCredentials() (client.Credentials, error) {
	token, err := os.ReadFile(filepath.Join(n.dir, ownerTokenFile))
	owner := client.Credentials{URL: n.port.localURL, Token: string(token), Pin: n.port.pin, Nodes: n.front.nodeList()}
	if err != nil {
		return owner, err
	}
	return owner, owner.Save(n.Home)
}
