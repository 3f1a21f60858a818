//go:build linux || darwin

package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// maxIdleKeepers bounds what a burst of unconfined tasks leaves behind.
const maxIdleKeepers = 64

// maxOpenTries is enough to get past a daemon's spares and their nursery.
const maxOpenTries = 5

// host is what a back end's sandboxes share.
type host struct {
	confiner
	slot      *slot
	hidden    []string
	cgroups   *cgroup.Tree
	ration    ration
	searchAll bool
	tools     func() toolchain.Set
	trust     func() (toolchain.Trust, error)
	probed    func() finding

	// keepers are idle guests that confine nothing. Each serves one sandbox after another.
	keepers chan *link
	serial  atomic.Int64
	// chores are the goroutines that prepare and clear away sandboxes.
	chores sync.WaitGroup
}

func newHost(opts Options, cgroups *cgroup.Tree) (*host, error) {
	slot, err := claimSlot(opts.StateDir, cgroups.Sweep)
	if err != nil {
		return nil, err
	}
	h := &host{slot: slot, hidden: resolveAll(opts.Hide), cgroups: cgroups, searchAll: opts.SearchAll, keepers: make(chan *link, maxIdleKeepers)}
	if opts.Ration {
		h.ration = newRation(cgroups, filepath.Base(slot.dir))
	}
	h.tools = sync.OnceValue(func() toolchain.Set { return toolchain.Find(systemFolders, h.hidden) })
	h.trust = sync.OnceValues(h.findTrust)
	// Trying takes some milliseconds, which the caller can spend on other things.
	h.probed = sync.OnceValue(func() finding { return h.probe(opts.Spares) })
	h.chores.Go(func() { h.probed() })
	h.chores.Go(func() { h.tools() })
	return h, nil
}

// open tries again if it is given a guest that was killed while it waited, as all the spares are with their nursery.
func (h *host) open(spec sandbox.Spec, level Level) (s *box, err error) {
	for range maxOpenTries {
		if s, err = h.openOnce(spec, level); !errors.Is(err, errKilled) {
			break
		}
	}
	return s, err
}

func (h *host) openOnce(spec sandbox.Spec, level Level) (*box, error) {
	s, err := newBox(spec, level, h.hidden)
	if err != nil {
		return nil, err
	}
	if err = errors.Join(h.shareTrust(s), h.limit(s)); err == nil && level == None {
		s.logIn(ownName(), os.Getenv("HOME"), os.TempDir(), os.Getenv("PATH"))
		if err = h.lendKeeper(s); err == nil {
			_, err = s.serve()
		}
	} else if err == nil {
		err = h.confine(s)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (h *host) limit(s *box) (err error) {
	s.maxProcesses = h.ration.rlimit(s)
	if s.spec.Limits == (sandbox.Limits{}) {
		return nil
	}
	if h.ration.pool != nil { // Its commands may leave the pool for the new group.
		s.spec.Limits.Processes = cmp.Or(s.spec.Limits.Processes, h.ration.each)
	}
	if s.cgroup, err = h.cgroups.Create(filepath.Base(h.slot.dir)+"-"+h.nextName(), s.spec.Limits); err == nil {
		s.onClose(func() { _ = s.cgroup.Remove() }) // One that is still busy goes when the back end closes.
	}
	return err
}

// try runs a command at a level.
func (h *host) try(level Level) error {
	workspace := filepath.Join(h.slot.dir, "probe")
	if err := os.MkdirAll(workspace, 0o700); err != nil {
		return err
	}
	s, err := h.open(sandbox.Spec{Workspace: workspace}, level)
	if err != nil {
		return err
	}
	defer s.Close()
	var output strings.Builder
	exit, err := s.Run(context.Background(), sandbox.Command{Argv: []string{"/bin/sh", "-c", ": >probe"}, Stdout: &output})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("a trial command exited with %d: %s", exit.Code, strings.TrimSpace(output.String()))
	}
	return err
}

func (h *host) lendKeeper(s *box) (err error) {
	for s.guest == nil && err == nil {
		select {
		case idle := <-h.keepers:
			if idle.alive() {
				s.guest = idle
			} else {
				idle.close()
			}
		default:
			s.guest, err = h.startPlainGuest()
		}
	}
	if err == nil {
		s.onClose(func() {
			select {
			case h.keepers <- s.guest:
			default:
				s.guest.close()
			}
		})
	}
	return err
}

// startPlainGuest returns a guest for commands that have no namespaces.
func (h *host) startPlainGuest() (*link, error) {
	l, err := h.startGuest(&syscall.SysProcAttr{})
	if err != nil {
		return nil, err
	}
	if err := h.ration.enrol(l); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// startGuest returns a guest that is this process's own child.
func (h *host) startGuest(attr *syscall.SysProcAttr) (*link, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	l, socket, err := newLink()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	attr.Setsid = true // A signal to the daemon's group must leave the guest to clear up.
	cmd := exec.Cmd{
		Path: program, Args: []string{guest.Name}, Env: guest.Env(), Dir: "/",
		Stdin: socket, Stdout: h.slot.guests, SysProcAttr: attr,
	}
	if err := launch(&cmd); err != nil {
		l.close()
		return nil, err
	}
	l.pid = cmd.Process.Pid
	go cmd.Wait() //nolint:errcheck // The link tells of its end, and the slot waits for it.
	return l, nil
}

func (h *host) nextName() string { return strconv.FormatInt(h.serial.Add(1), 10) }

func (h *host) close() error {
	h.chores.Wait()
	h.dismiss()
	close(h.keepers)
	for idle := range h.keepers {
		idle.close()
	}
	err := h.slot.release()
	h.cgroups.Sweep(filepath.Base(h.slot.dir))
	return err
}
