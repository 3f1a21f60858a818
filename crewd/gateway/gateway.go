// Package gateway assembles and runs a gateway.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/api"
	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/link"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/crewd/internal/webpush"
	"github.com/axcrew/axcrew/desktop/ui"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/pairing"
)

// DefaultListen is where a gateway listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:8765"

// Config says where a gateway keeps its data and how it is reached.
type Config struct {
	Home string
	// Listen is HOST:PORT. If it is empty and URL is not, it is the URL's port on every interface.
	Listen string
	// URL is the address that others use. If it is empty, it is worked out from Listen.
	URL string
	// PushServices are the Web Push services that may be called besides the browsers' own.
	PushServices []string
	Logger       *slog.Logger
}

// Gateway is a running gateway.
type Gateway struct {
	// URL is the address that others use.
	URL string
	// Owner is an admin's way in from this machine. It is also saved in Home.
	Owner client.Credentials

	// closers are called last to first.
	closers []func() error
}

// Start returns once the gateway is serving. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Gateway, error) {
	g := &Gateway{}
	if err := g.start(ctx, config); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Close stops the gateway. Running tasks go on, and report when it is back.
func (g *Gateway) Close() (err error) {
	for _, closer := range slices.Backward(g.closers) {
		err = errors.Join(err, closer())
	}
	g.closers = nil
	return err
}

func (g *Gateway) onClose(closer func() error) { g.closers = append(g.closers, closer) }

// spawn runs work until the gateway closes, and has Close wait for it.
func (g *Gateway) spawn(work func(context.Context)) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	g.onClose(func() error {
		cancel()
		<-done
		return nil
	})
	return ctx
}

func (g *Gateway) start(ctx context.Context, config Config) error {
	dir := filepath.Join(config.Home, "gateway")
	if err := g.lock(dir); err != nil {
		return err
	}
	port, err := listen(config, dir)
	if err != nil {
		return err
	}
	g.onClose(port.close)
	signer, err := pairing.LoadSigner(filepath.Join(dir, "token.key"))
	if err != nil {
		return err
	}
	s, devices, err := g.startScheduler(ctx, dir, signer, config.Logger)
	if err != nil {
		return err
	}
	store, err := objects.Open(ctx, devices.Log)
	if err != nil {
		return err
	}

	g.URL, g.Owner = port.url, client.Credentials{URL: port.localURL, Pin: port.pin}
	if g.Owner.Token, err = ownerToken(ctx, filepath.Join(dir, "owner.token"), s, signer); err != nil {
		return err
	}
	if err := g.Owner.Save(config.Home); err != nil {
		return err
	}
	push, err := webpush.NewSender(filepath.Join(dir, "push.key"), port.url, config.PushServices)
	if err != nil {
		return err
	}
	restored := s.Feed.Head().Seq
	g.spawn(func(ctx context.Context) { push.Notify(ctx, s, restored) })
	g.serve(port, config.Logger, ui.Handler(api.New(api.Gateway{
		Scheduler: s, Objects: store, Push: push, Signer: signer, Link: devices, URL: port.url, Pin: port.pin, Logger: config.Logger,
	})))
	return nil
}

// lock keeps a second gateway out of dir. The system frees the lock when its holder dies.
func (g *Gateway) lock(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, holder := flock.New(filepath.Join(dir, "lock")), filepath.Join(dir, "pid")
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		pid, _ := os.ReadFile(holder)
		return fmt.Errorf("a gateway is already running on %s, as process %s\nStop it first, or set AXCREW_HOME to another folder",
			dir, strings.TrimSpace(string(pid)))
	}
	g.onClose(lock.Close)
	return os.WriteFile(holder, fmt.Appendln(nil, os.Getpid()), 0o600)
}

func (g *Gateway) startScheduler(ctx context.Context, dir string, signer *pairing.Signer, logger *slog.Logger) (*scheduler.Scheduler, link.Link, error) {
	registry := access.NewRegistry()
	b, err := broker.Start(dir, registry.Device, logger)
	if err != nil {
		return nil, link.Link{}, err
	}
	g.onClose(b.Close)
	devices := link.Link{Broker: b, Signer: signer}
	log, err := eventlog.Open(ctx, b.Log)
	if err != nil {
		return nil, devices, err
	}
	index, err := readmodel.Open(filepath.Join(dir, "index.db"))
	if err != nil {
		return nil, devices, err
	}
	g.onClose(index.Close)
	s, err := scheduler.Open(ctx, scheduler.Parts{
		Log: log, Feed: feed.New(log), Index: index, Access: registry, Devices: devices, Logger: logger,
	})
	if err != nil {
		return nil, devices, err
	}
	g.spawn(func(ctx context.Context) { index.WriteBehind(ctx, logger) })
	return s, devices, devices.Serve(g.spawn(s.Run), s)
}

// ownerToken returns the token saved at path if it still works, and otherwise saves a new one there.
func ownerToken(ctx context.Context, path string, s *scheduler.Scheduler, signer *pairing.Signer) (string, error) {
	saved, _ := os.ReadFile(path)
	if id, err := signer.Verify(string(saved)); err == nil {
		if token, known := s.Access.Token(id); known && !token.Revoked {
			return string(saved), nil
		}
	}
	token, err := s.CreateOwnerToken(ctx)
	if err != nil {
		return "", err
	}
	secret, err := signer.Sign(token)
	if err != nil {
		return "", err
	}
	return secret, pairing.WritePrivate(path, []byte(secret))
}

func (g *Gateway) serve(listener net.Listener, logger *slog.Logger, handler http.Handler) {
	g.spawn(func(ctx context.Context) {
		server := &http.Server{
			Handler:           handler,
			ReadHeaderTimeout: handshakeTimeout,
			IdleTimeout:       2 * time.Minute,
			// Sockets end with this context. Shutdown does not know of them.
			BaseContext: func(net.Listener) context.Context { return ctx },
			ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		}
		stop := context.AfterFunc(ctx, func() { _ = listener.Close() })
		defer stop()
		if err := server.Serve(listener); ctx.Err() == nil {
			logger.Error("the gateway's port has failed", "error", err)
		}
		patience, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if server.Shutdown(patience) != nil {
			_ = server.Close()
		}
	})
}
