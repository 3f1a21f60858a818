package broker

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/axcrew/axcrew/pairing"
)

// Cluster says how a broker joins others. Its store must never have been used
// without one: NATS deletes the streams that the cluster does not know.
type Cluster struct {
	// Name is the cluster's, and Server this broker's in it.
	Name, Server string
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
	opts.Cluster = server.ClusterOpts{Name: c.Name, Host: host, Advertise: c.Self, TLSTimeout: 10, AuthTimeout: 10, TLSConfig: &tls.Config{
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
	opts.ServerName = c.Server
	opts.Tags.Add("node:" + c.Self) // which a stream that has yet to be replicated may be placed by
	return nil
}

const routePing = 3 * time.Second
