// Package device pairs a machine with a gateway, and runs the tasks that it is given.
package device

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/agentd/internal/device/gatewaylink"
	"github.com/axcrew/axcrew/agentd/internal/device/journal"
	"github.com/axcrew/axcrew/agentd/internal/device/proof"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/agentd/internal/device/transfer"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/agentd/internal/device/worktree"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// minDefaultSlots is for small machines: an agent spends most of its time waiting for a model.
const minDefaultSlots = 4

// Options configure a daemon. Settings, secrets and sessions are those of AX_HOME.
type Options struct {
	// Dir is the folder that the device was paired in.
	Dir string
	// Slots, if set, replaces the configured number.
	Slots int
	// Hide lists folders that no task may see, besides AX_HOME, AXCREW_HOME and Dir.
	Hide []string
	// OwnWorkflows says that only the device's owner can submit work, which may then name any repository on it.
	OwnWorkflows bool
	Logger       *slog.Logger
}

type daemon struct {
	attempt.Device
	identity Identity
	slots    int
	backend  *local.Backend
	proof    atomic.Pointer[proof.Proof]
	cluster  *substrate.Backend
	journal  *journal.Journal
	disk     *room
	nodes    *pairing.Failover
	link     *gatewaylink.Link
	log      *slog.Logger

	// work ends when the attempts must stop.
	work             context.Context
	attempts, shells sync.WaitGroup
	vacancies        vacancies

	mu      sync.Mutex
	running map[proto.AttemptID]*attempt.Attempt
	// lingering has what ends the stay of each `debug` sandbox, oldest first.
	lingering []context.CancelFunc
	contact   contact
}

// Run serves the gateway until ctx ends or the device is revoked, riding out any
// loss of the link. It returns once nothing that its tasks started is left.
func Run(ctx context.Context, options Options) (err error) {
	d := &daemon{log: options.Logger, running: map[proto.AttemptID]*attempt.Attempt{}, contact: contact{renewed: make(chan struct{})}}
	if d.identity, err = LoadIdentity(options.Dir); err != nil {
		return err
	}
	key, err := pairing.LoadKey(filepath.Join(options.Dir, keyFile))
	if err != nil {
		return err
	}
	if d.nodes, err = d.findNodes(options.Dir); err != nil {
		return err
	}
	settings, ceiling, err := loadSettings()
	if err != nil {
		return err
	}
	d.disk = &room{dir: options.Dir, cache: repocache.New(filepath.Join(options.Dir, cacheDir)), log: d.log}
	d.disk.cache.OneSubmitter = options.OwnWorkflows
	d.journal, err = d.disk.openJournal()
	if errors.Is(err, journal.ErrBusy) {
		return fmt.Errorf("another process is already running the device in %s\nStop it first, or set AX_HOME to another folder", options.Dir)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.journal.Close()) }()

	gatewayHome, _ := pairing.Home() // without one, it has no token to hide
	hidden := append([]string{settings.Home, options.Dir, gatewayHome}, options.Hide...)
	// This waits until whatever an earlier daemon was running has died.
	d.backend, err = local.New(local.Options{
		StateDir:  filepath.Join(options.Dir, sandboxDir),
		Hide:      hidden,
		Spares:    2,
		Ration:    true,
		SearchAll: true,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.backend.Close()) }()
	if advice := d.backend.Advice(); advice != "" {
		d.log.Warn("this device's sandbox is limited", "level", d.backend.Level(), "why", advice)
	}
	d.prove(ctx)

	d.slots = cmp.Or(options.Slots, settings.Crew.Slots, max(runtime.NumCPU(), minDefaultSlots))
	d.vacancies.wanted = make(chan struct{}, 1)
	d.Device = attempt.Device{
		Config: settings, Secrets: secret.In(settings.Home), Outbox: d.journal, Confirm: d.confirm, Slots: &d.vacancies,
		Network: d.backend.Level() != local.None,
		Device: workspace.Device{
			Name: d.identity.Name, Sandboxes: d.backend, Cache: d.disk.cache, MakeRoom: d.disk.makeRoom,
			Dir: filepath.Join(options.Dir, workDir), Blanks: workspace.NewBlanks(filepath.Join(options.Dir, blankDir)),
			Trees: new(worktree.Pool), Transfers: transfer.Client{HTTP: d.nodes.Client(), URL: d.identity.URL},
			Reach: repocache.Reach{
				Hosts: ceiling, Folders: settings.Crew.Repositories, CIFolders: settings.Crew.CIRepositories, Private: append(hidden, userHome()),
			},
		},
	}
	d.Registries, _ = egress.ParseRules(settings.Crew.Images) // checked when the settings were read
	if options.OwnWorkflows {
		d.Reach.Folders, d.Reach.Private = []string{"/"}, nil
	}
	if err := d.openCluster(); err != nil {
		return err
	}
	if d.link, err = gatewaylink.Open(ctx, d.Transfers.HTTP, d.identity.Gateway, key); err != nil {
		return err
	}
	defer d.link.Close()
	return d.serve(ctx)
}

// findNodes returns the way to the gateway. It saves the addresses of new nodes for the next start.
func (d *daemon) findNodes(dir string) (*pairing.Failover, error) {
	id := d.identity
	nodes, err := pairing.NewFailover(id.URL, id.Pin, id.Nodes)
	if err != nil {
		return nil, err
	}
	nodes.Learned = func(list string) {
		id.URL, id.Nodes = nodes.Address(), list
		if err := id.Save(dir); err != nil {
			d.log.Warn("cannot save the addresses of the gateway's nodes", "error", err)
		}
	}
	return nodes, nil
}

func loadSettings() (settings config.Config, ceiling []egress.Rule, err error) {
	home, err := config.Home()
	if err == nil {
		settings, err = config.Load(home)
	}
	if err != nil {
		return settings, nil, err
	}
	ceiling, err = egress.ParseRules(settings.Crew.Egress)
	if err = cmp.Or(err, proto.Labels(settings.Crew.Labels).Check()); err != nil {
		return settings, nil, fmt.Errorf("%s: crew: %w", settings.Path(), err)
	}
	return settings, ceiling, nil
}

func userHome() string {
	home, _ := os.UserHomeDir()
	return home
}

func (d *daemon) serve(ctx context.Context) error {
	var stopWork context.CancelFunc
	d.work, stopWork = context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()
	interrupted, err := d.recover()
	if err != nil {
		return err
	}
	var chores sync.WaitGroup
	chores.Go(func() { d.journal.SaveOverdue(d.work, d.log) })
	chores.Go(d.sweep)
	chores.Go(d.reprove)
	chores.Go(d.tendDisk)
	chores.Go(d.guardDisk)
	chores.Go(d.stayAwake)
	chores.Go(d.serveShells)

	c := &conversation{daemon: d, id: rand.Text()[:12], needHello: true, interrupted: interrupted, dropped: make(chan error, 1)}
	err = c.keepUp(ctx)
	d.journal.Stall()
	stopWork()
	d.attempts.Wait()
	chores.Wait()
	d.shells.Wait()
	if err == nil {
		c.leave(context.WithoutCancel(ctx))
	}
	return err
}
