// Package broker runs the embedded NATS server, which devices reach through the gateway's port.
//
// The log and the devices live in separate accounts. NATS does not check reply
// subjects, so a device that shared an account with JetStream could have the
// gateway answer into the log.
package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

const (
	logAccount    = "LOG"
	deviceAccount = "DEVICES"
	systemAccount = "SYS"
)

// Broker is a running NATS server, with the gateway's own connections to it.
type Broker struct {
	// Log reaches JetStream.
	Log *nats.Conn
	// Devices shares its subjects with the devices.
	Devices *nats.Conn

	js     jetstream.JetStream
	system *nats.Conn
	server *server.Server
	door   *door
}

// Start runs a server that stores its streams in dir and flushes every write.
// cluster is nil for one that is alone. deviceOf says which device, if any, may connect with a public key.
func Start(dir string, cluster *Cluster, deviceOf func(publicKey string) (proto.DeviceID, bool), log *slog.Logger) (_ *Broker, err error) {
	d := &door{password: rand.Text(), deviceOf: deviceOf, connections: map[uint64]proto.DeviceID{}}
	opts := &server.Options{
		DontListen: true,
		NoSigs:     true, // the gateway decides the order in which things stop
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true,
		// The default is a share of the disk that happens to be free at start-up.
		JetStreamMaxStore:          1 << 60,
		JetStreamMaxMemory:         1 << 20,
		MaxSubs:                    10_000,
		MaxPayload:                 proto.MaxLinkMessage,
		CustomClientAuthentication: d,
		AlwaysEnableNonce:          true,
		AuthTimeout:                10,
	}
	// Only a configuration can give an account JetStream before the server starts.
	err = opts.ProcessConfigString(fmt.Sprintf("accounts {%s {jetstream: enabled}, %s {}, %s {}}\nsystem_account: %[3]s", logAccount, deviceAccount, systemAccount))
	if err == nil && cluster != nil {
		err = cluster.configure(opts)
	}
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(opts)
	if err != nil {
		return nil, err
	}
	d.server = s
	s.SetLogger(logger{log}, false, false)
	b := &Broker{server: s, door: d}
	defer func() {
		if err != nil {
			_ = b.Close()
		}
	}()
	s.Start()
	if !s.JetStreamEnabled() || !s.ReadyForConnections(10*time.Second) {
		return nil, fmt.Errorf("NATS did not start in %s: see the errors above", dir)
	}
	connect := func(account string) *nats.Conn {
		conn, failure := nats.Connect("", nats.InProcessServer(s), nats.UserInfo(account, d.password),
			nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.Timeout(time.Minute), nats.NoCallbacksAfterClientClose(),
			nats.SyncQueueLen(eventlog.MaxReplies), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
				log.Warn("NATS client", "account", account, "error", err)
			}))
		err = errors.Join(err, failure)
		return conn
	}
	b.Log, b.Devices, b.system = connect(logAccount), connect(deviceAccount), connect(systemAccount)
	if err == nil {
		b.js, err = jetstream.New(b.Log, jetstream.WithDefaultTimeout(10*time.Second))
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Dial returns a connection on which a device has yet to prove who it is.
func (b *Broker) Dial() (net.Conn, error) { return b.server.InProcessConn() }

// Healthy is false once JetStream has shut itself down, as it does when the disk is full.
func (b *Broker) Healthy() bool { return b.server.JetStreamEnabled() }

// Close stops the server and waits until its files are closed.
func (b *Broker) Close() error {
	for _, conn := range []*nats.Conn{b.Log, b.Devices, b.system} {
		if conn != nil {
			conn.Close()
		}
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
	return nil
}

// logger passes on the server's warnings and errors.
type logger struct{ *slog.Logger }

func (logger) Noticef(string, ...any)           {}
func (logger) Debugf(string, ...any)            {}
func (logger) Tracef(string, ...any)            {}
func (l logger) Errorf(format string, v ...any) { l.Error("NATS: " + fmt.Sprintf(format, v...)) }
func (l logger) Fatalf(format string, v ...any) { l.Errorf(format, v...) }

func (l logger) Warnf(format string, v ...any) {
	// Routes are verified by their pin, which NATS cannot see.
	if text := fmt.Sprintf(format, v...); !strings.Contains(text, "solicited routes will not be verified") {
		l.Warn("NATS: " + text)
	}
}
