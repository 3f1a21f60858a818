package crewcli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/tunnel"
)

func forwardCommand() *cobra.Command {
	return inAtespace(&cobra.Command{
		Use:   "forward RUN/TASK | [task] NAME  [LOCAL:]PORT",
		Short: "Let this machine's browser reach a server inside a task that has debug: true",
		Long: `Let this machine reach a port inside a task that has debug: true, until you interrupt it. It prints the address,
which is on loopback: at the port LOCAL, or else at the same port if that is free. A LOCAL of 0 picks any.`,
		Example: "  axcrew forward last 3000\n  axcrew forward run_k3v7q2m5xw4a/app 8080:80",
		Args:    cobra.RangeArgs(2, 3),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			f := &forwarder{connection: s, complaints: rate.Sometimes{Interval: 5 * time.Second}}
			listener, err := f.listen(args[len(args)-1])
			if err != nil {
				return err
			}
			defer listener.Close()
			if f.run, f.task, err = s.onlyTarget(ctx, args[:len(args)-1]); err != nil {
				return err
			}
			return f.serve(ctx, listener)
		}),
	})
}

// forwarder carries a local port's connections into a task. They share one tunnel, which is opened again when it is lost.
type forwarder struct {
	connection
	run        proto.RunID
	task       string
	port       uint16
	complaints rate.Sometimes

	mu     sync.Mutex
	tunnel *tunnel.Tunnel
}

// listen reads [LOCAL:]PORT.
func (f *forwarder) listen(ports string) (net.Listener, error) {
	local, remote, chosen := strings.Cut(ports, ":")
	if !chosen {
		remote = local
	}
	port, err := strconv.ParseUint(remote, 10, 16)
	if _, badLocal := strconv.ParseUint(local, 10, 16); err != nil || badLocal != nil || port == 0 {
		return nil, usagef("%q is not PORT or LOCAL:PORT, with numbers from 1 to 65535", ports)
	}
	f.port = uint16(port)
	listener, err := net.Listen("tcp4", "127.0.0.1:"+local)
	if err != nil && !chosen {
		return net.Listen("tcp4", "127.0.0.1:0")
	} else if err != nil {
		return nil, fmt.Errorf("%w\nChoose another LOCAL port", err)
	}
	return listener, nil
}

func (f *forwarder) serve(ctx context.Context, listener net.Listener) error {
	status, err := f.Status(ctx)
	if err != nil {
		return err
	}
	defer f.drop()
	if _, err := f.open(ctx); err != nil {
		return err
	}
	f.tell("Forwarding to port %d of %s/%s. Ctrl-C stops it.", f.port, f.run, f.task)
	if err := f.print("http://" + listener.Addr().String() + "\n"); err != nil {
		return err
	}
	all, serving := errgroup.WithContext(ctx)
	context.AfterFunc(serving, func() { _ = listener.Close() })
	all.Go(func() error { return f.followAttempts(serving, status.Seq) })
	all.Go(func() error {
		for {
			local, err := listener.Accept()
			if err != nil {
				return err
			}
			all.Go(func() error { f.carry(serving, local); return nil })
		}
	})
	if err := all.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// followAttempts moves to each new sandbox of the task, as after a reply. The old one may stay for an hour.
func (f *forwarder) followAttempts(ctx context.Context, after uint64) error {
	for _, err := range f.Subscribe(ctx, client.Filter{Run: f.run, Task: f.task, After: after, Kinds: []string{"task.started", "task.resumed"}}) {
		if err != nil {
			return err
		}
		f.drop()
		f.tell("%s has started again. New connections go to its new sandbox.", f.task)
	}
	return nil
}

func (f *forwarder) carry(ctx context.Context, local net.Conn) {
	defer local.Close()
	defer context.AfterFunc(ctx, func() { _ = local.Close() })()
	t, err := f.open(ctx)
	if err == nil {
		err = t.Carry(ctx, local)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		f.complaints.Do(func() { f.tell("A connection failed: %s", firstLine(err)) })
	}
}

func (f *forwarder) open(ctx context.Context) (_ *tunnel.Tunnel, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tunnel == nil || !f.tunnel.Works() {
		f.tunnel, err = f.Forward(ctx, f.run, f.task, f.port)
	}
	return f.tunnel, err
}

func (f *forwarder) drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tunnel != nil {
		_, f.tunnel = f.tunnel.Close(), nil
	}
}
