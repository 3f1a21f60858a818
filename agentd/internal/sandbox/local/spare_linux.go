package local

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/seccomp"
)

// ownNamespaces are those that each sandbox has.
const ownNamespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS

// confiner is the part of a host that is particular to Linux.
type confiner struct {
	landlockABI int
	// searches holds, for each system folder, the function that finds its files that only root can read.
	searches sync.Map

	mu      sync.Mutex
	nursery *nursery

	spares    chan *spare
	keepReady bool
	// coming counts the spares that are ready or being made.
	coming atomic.Int64
}

// nursery is the guest that starts all those that have namespaces. Go cannot
// enter a user namespace without copying the caller's page tables, which for a
// daemon is slow. So the nursery enters it once, and installs the filter once.
// It is also the first process of a PID namespace that holds every sandbox.
type nursery struct {
	*link
	view *view
	idle networks
}

func (n *nursery) close() {
	n.link.close()
	n.idle.close()
}

// spare is a guest in new namespaces, with all that does not depend on a spec in place.
type spare struct {
	*link
	nursery *nursery
	scratch scratch
	// network is nil unless another sandbox could have it next.
	network *network
}

func (h *host) liveNursery() (*nursery, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.nursery != nil {
		if h.nursery.alive() {
			return h.nursery, nil
		}
		h.nursery.close()
	}
	filter, err := seccomp.Namespaced()
	if err != nil {
		return nil, err
	}
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	guest.KeepRights(attr)
	l, err := h.startGuest(attr)
	if err != nil {
		return nil, fmt.Errorf("create a user namespace: %w", err)
	}
	setup := guest.Message{Op: guest.Setup, Steps: []guest.Step{{Kind: guest.Filter, Data: filter}}}
	var own []guest.Step
	if h.ration.byRlimit() {
		// The filter forbids user namespaces, so each spare installs it. Their IDs are mapped through a /proc that knows the nursery's PIDs.
		own, setup.Steps = setup.Steps, []guest.Step{{Kind: guest.Mount, Source: "proc", Path: "/proc", Flags: unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC}}
	}
	defer func() { guest.CloseFiles(setup.FDs...) }()
	view, err := h.newView(filepath.Join(h.slot.dir, "root"), &setup)
	if err == nil {
		_, err = l.call(&setup)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	view.steps = append(view.steps, own...)
	h.nursery = &nursery{l, view, make(networks, maxIdleNetworks)}
	return h.nursery, nil
}

func (h *host) newSpare() (*spare, error) {
	n, err := h.liveNursery()
	if err != nil {
		return nil, err
	}
	l, socket, err := newLink()
	if err != nil {
		return nil, err
	}
	program, _ := executable()
	command := guest.Command{
		Argv: []string{program}, Env: guest.Env(), Dir: "/",
		Namespaces: ownNamespaces,
	}
	if h.ration.byRlimit() {
		// The limit under which a user namespace is made bounds the one around it, which holds every sandbox.
		command.Namespaces, command.Processes = command.Namespaces|unix.CLONE_NEWUSER, h.ration.all
	}
	sp, fds := &spare{link: l, nursery: n, network: n.idle.take()}, []int{int(socket.Fd())}
	if sp.network != nil {
		command.Namespaces, command.Flags, fds = command.Namespaces&^unix.CLONE_NEWNET, guest.InNetwork, append(fds, int(sp.network.namespace.Fd()))
	}
	exit, err := n.send(&guest.Message{Op: guest.Run, FDs: fds, Command: command})
	_ = socket.Close()
	if err == nil {
		err = h.ration.enrol(l)
	}
	if err == nil {
		sp.scratch, err = h.newScratch()
	}
	if err == nil {
		err = sp.setUp(n.view.common(sp.scratch))
	}
	if err == nil {
		return sp, nil
	}
	h.scrap(sp)
	if exit != nil {
		if reply := <-exit; reply != nil && reply.Error != "" {
			err = errors.New(reply.Error)
		}
	}
	return nil, err
}

// setUp carries out the first steps, and readies a network that is new.
func (sp *spare) setUp(steps []guest.Step) error {
	if sp.network == nil {
		steps = append([]guest.Step{{Kind: guest.RaiseLoopback}}, steps...)
	}
	reply, err := sp.call(&guest.Message{Op: guest.Setup, Steps: steps})
	if err == nil && sp.network == nil {
		sp.network = newNetwork(reply.FDs)
	}
	return err
}

func (h *host) takeSpare() (*spare, error) {
	for {
		select {
		case sp := <-h.spares:
			h.coming.Add(-1)
			if sp.alive() && sp.nursery.alive() {
				return sp, nil
			}
			h.scrap(sp)
		default:
			return h.newSpare()
		}
	}
}

// prepareSpares makes, in the background, as many as are missing.
func (h *host) prepareSpares() {
	for h.coming.Add(1) <= int64(cap(h.spares)) {
		h.chores.Go(func() {
			if sp, err := h.newSpare(); err == nil {
				h.spares <- sp
			} else {
				h.coming.Add(-1) // The next Open meets the error itself.
			}
		})
	}
	h.coming.Add(-1)
}

func (sp *spare) close() {
	sp.link.close()
	sp.network.close()
}

// scrap does not wait for the kernel to take the namespaces apart.
func (h *host) scrap(sp *spare) {
	if sp.isIdle() {
		sp.nursery.idle.offer(sp.network)
		sp.network = nil
	}
	sp.close()
	if sp.scratch != "" {
		h.discard(sp.scratch)
	}
}

// dismiss tells the idle guests to go. No chore may be under way.
func (h *host) dismiss() {
	for len(h.spares) > 0 {
		(<-h.spares).close()
	}
	if h.nursery != nil {
		h.nursery.close()
	}
}
