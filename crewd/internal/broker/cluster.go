package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/pairing"
)

// Cluster says how a broker joins others. Its store must never have been used
// without one: NATS deletes the streams that the cluster does not know.
type Cluster struct {
	// Listen is the address for routes, and Self that by which the others reach it.
	Listen, Self string
	Others       []string
	// Certificate is shared by all nodes. Each end of a route must present it.
	Certificate tls.Certificate
}

func (c *Cluster) configure(opts *server.Options) error {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return err
	}
	pin := pairing.PinOf(c.Certificate.Leaf)
	opts.Cluster = server.ClusterOpts{Name: "axcrew", Host: host, Advertise: c.Self, TLSTimeout: 10, AuthTimeout: 10, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{c.Certificate}, MinVersion: tls.VersionTLS13,
		InsecureSkipVerify: true, ClientAuth: tls.RequireAnyClientCert, // VerifyConnection takes their place
		VerifyConnection: func(state tls.ConnectionState) error {
			if pairing.PinOf(state.PeerCertificates[0]) != pin {
				return errors.New("the peer is not a node of this gateway")
			}
			return nil
		},
	}}
	// A route to a node that is cut off or frozen must close, or replies keep going into it.
	opts.Cluster.PingInterval, opts.Cluster.MaxPingsOut = routePing, 2
	opts.Cluster.PoolSize, opts.ReconnectErrorReports = -1, 60 // one route to each node, and a complaint a minute while that is down
	opts.Cluster.Port, _ = strconv.Atoi(port)
	for _, other := range c.Others {
		opts.Routes = append(opts.Routes, &url.URL{Scheme: "nats-route", Host: other})
	}
	// NATS starts routes only once it listens for clients, who still have to get past the door.
	opts.DontListen, opts.Host, opts.Port = false, "127.0.0.1", server.RANDOM_PORT
	opts.ServerName = c.Self
	opts.Tags.Add(tagOf(c.Self))
	return nil
}

const routePing = 3 * time.Second

func tagOf(node string) string { return "node:" + node }

// Leads reports whether this node's replica of a stream is the leader.
func (b *Broker) Leads(stream string) bool {
	return b.server.JetStreamIsStreamLeader(logAccount, stream)
}

// Create creates the streams that do not exist. In a cluster each gets one replica, on this node.
func (b *Broker) Create(ctx context.Context, streams ...jetstream.StreamConfig) error {
	js, err := jetstream.New(b.Log, jetstream.WithDefaultTimeout(10*time.Second))
	for _, config := range streams {
		if err == nil {
			_, err = js.Stream(ctx, config.Name)
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			if b.server.JetStreamIsClustered() {
				config.Placement = &jetstream.Placement{Tags: []string{tagOf(b.server.Name())}}
			}
			_, err = js.CreateStream(ctx, config)
		}
	}
	return err
}

// Replicate has streams copied to the given number of nodes, unless they have that many replicas or more.
func (b *Broker) Replicate(ctx context.Context, replicas int, streams ...jetstream.StreamConfig) error {
	js, err := jetstream.New(b.Log)
	if err != nil {
		return err
	}
	for _, config := range streams {
		stream, err := js.Stream(ctx, config.Name)
		if err != nil {
			return err
		}
		config = stream.CachedInfo().Config
		if config.Placement != nil { // JetStream refuses to change both at once
			config.Placement = nil
			_, err = js.UpdateStream(ctx, config)
		}
		if err == nil && config.Replicas < replicas {
			config.Replicas = replicas
			_, err = js.UpdateStream(ctx, config)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Replicated says which nodes, by their [Cluster.Self], have an up-to-date replica of every stream.
func (b *Broker) Replicated(ctx context.Context, streams ...jetstream.StreamConfig) (current map[string]bool, err error) {
	js, err := jetstream.New(b.Log, jetstream.WithDefaultTimeout(time.Second))
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, config := range streams {
		stream, err := js.Stream(ctx, config.Name)
		if err != nil {
			return nil, err
		}
		group := stream.CachedInfo().Cluster
		counts[group.Leader]++
		for _, replica := range group.Replicas {
			if replica.Current && !replica.Offline {
				counts[replica.Name]++
			}
		}
	}
	current = map[string]bool{}
	for node, count := range counts {
		current[node] = count == len(streams)
	}
	return current, nil
}

// Settle replaces the first Raft snapshot of streams that have got replicas. What was written while
// they were getting them is in neither that snapshot nor the Raft log. A node that was killed drops it,
// and waits for a leader to send it again, for ever if all the nodes were killed.
func (b *Broker) Settle(streams ...jetstream.StreamConfig) {
	first, _ := fs.Glob(os.DirFS(b.server.StoreDir()), systemAccount+"/_js_/S-*/snapshots/snap.*.1")
	for _, config := range streams {
		if len(first) > 0 && b.server.JetStreamIsStreamCurrent(logAccount, config.Name) {
			_ = b.server.JetStreamSnapshotStream(logAccount, config.Name) // the next call tries again
		}
	}
}
