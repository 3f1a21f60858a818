package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/device"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// deviceIn returns the folder of the device that goes with a gateway's home.
func deviceIn(home string) string { return filepath.Join(home, "device") }

// runOwnDevice runs the device of `up --local`. If the home is that of a throwaway crew, it goes on with that one's tasks.
func runOwnDevice(ctx context.Context, g *gateway.Gateway, config gateway.Config) error {
	dir := deviceIn(config.Home)
	if loan := device.Reclaim(config.Home); loan != nil {
		defer loan.Close()
		dir = loan.Dir
	}
	return runLocalDevice(ctx, g, config, dir, false)
}

// runLocalDevice runs this machine as one of g's devices until ctx ends, pairing it the first time.
func runLocalDevice(ctx context.Context, g *gateway.Gateway, config gateway.Config, dir string, throwaway bool) error {
	id, err := device.LoadIdentity(dir)
	if errors.Is(err, device.ErrNotPaired) {
		id, err = pairLocalDevice(ctx, g, dir)
	}
	if err == nil {
		id.URL, id.Pin = g.Owner.URL, g.Owner.Pin // the gateway may have moved
		err = id.Save(dir)
	}
	if err == nil {
		err = device.Run(ctx, device.Options{Dir: dir, Hide: []string{config.Home}, OwnWorkflows: throwaway, Logger: config.Logger})
	}
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, device.ErrRevoked):
		config.Logger.Warn("this machine's device has been revoked; the next start with --local pairs it anew")
		_, err = device.Unpair(dir)
	}
	return err
}

func pairLocalDevice(ctx context.Context, g *gateway.Gateway, dir string) (device.Identity, error) {
	c, err := client.New(g.Owner)
	if err != nil {
		return device.Identity{}, err
	}
	defer c.Close()
	invitation, err := c.Invite(ctx, proto.InvitationRequest{})
	if err != nil {
		return device.Identity{}, err
	}
	code, err := pairing.ParseCode(invitation.Code)
	if err != nil {
		return device.Identity{}, err
	}
	code.URL = g.Owner.URL
	return device.Pair(ctx, dir, code, "", nil)
}

// startThrowaway starts a gateway and a device that leave nothing behind but a cache and kept work. It returns once the device is online.
func startThrowaway(ctx context.Context) (_ crewcli.Throwaway, err error) {
	config := gateway.Config{
		Listen: "127.0.0.1:0",
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if config.Home, err = os.MkdirTemp("", "axcrew-"); err != nil {
		return crewcli.Throwaway{}, err
	}
	g, err := gateway.Start(ctx, config)
	if err != nil {
		return crewcli.Throwaway{}, errors.Join(err, os.RemoveAll(config.Home))
	}

	dir := deviceIn(config.Home)
	loan, err := device.Borrow(config.Home)
	if err == nil {
		dir = loan.Dir
	} else {
		fmt.Fprintf(os.Stderr, "This run starts without the cache of earlier ones: %v.\n", err)
	}

	// The device outlives an interrupt, so that the run can be cancelled properly.
	running, stopDevice := context.WithCancel(context.WithoutCancel(ctx))
	starting, stopWaiting := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		defer stopWaiting()
		stopped <- runLocalDevice(running, g, config, dir, true)
	}()
	stop := func(keep bool) error {
		stopDevice()
		err := errors.Join(<-stopped, g.Close())
		if loan != nil {
			defer loan.Close()
		}
		if keep {
			return err
		}
		if loan != nil {
			err = errors.Join(err, loan.Forget())
		}
		return errors.Join(err, throwAway(config.Home))
	}
	if err := awaitDevice(starting, g.Owner); err != nil {
		return crewcli.Throwaway{}, cmp.Or(stop(false), err)
	}
	return crewcli.Throwaway{Credentials: g.Owner, Home: config.Home, SessionOf: device.SessionOf, Stop: stop}, nil
}

// throwAway removes the home of a throwaway crew, apart from the workspaces that its tasks said were kept.
func throwAway(home string) error {
	spared, err := device.Unpair(deviceIn(home))
	if len(spared) > 0 {
		home = filepath.Join(home, "gateway")
	}
	return errors.Join(err, os.RemoveAll(home))
}

func awaitDevice(ctx context.Context, owner client.Credentials) (err error) {
	c, err := client.New(owner)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, err = range c.Subscribe(ctx, client.Filter{Kinds: []string{"device.online"}}) {
		break
	}
	return err
}
