package local

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/layer"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/seccomp"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// plan collects the steps that turn a spare into one sandbox.
type plan struct {
	*view
	hidden []string
	steps  []guest.Step
	// writable holds paths as commands see them.
	writable []string
	// seals come last, because later mounts may need folders in them.
	seals []guest.Step
}

func (h *host) confineByNamespaces(s *box) error {
	take := h.takeSpare
	if s.spec.Root.AsRoot {
		take = h.newRootSpare
	}
	sp, err := take()
	if err != nil {
		return err
	}
	s.guest = sp.link
	s.onClose(func() { h.scrap(sp) })
	if h.keepReady {
		defer h.prepareSpares()
	}
	for _, spec := range s.spec.Sidecars {
		if err := h.openSidecar(s, sp, spec); err != nil {
			return err
		}
	}
	return h.build(s, sp)
}

// showSystem completes the view of the host's system that a spare has.
func (h *host) showSystem(p *plan, s *box, sp *spare) error {
	secrets := slices.Concat(p.secrets, h.rootOnly(p.owned))
	slices.Sort(secrets)
	for _, dir := range p.shown {
		p.mask(dir, dir, secrets)
	}
	p.replace(p.account)
	if s.spec.Names != nil {
		p.replace(p.resolver)
	}
	if s.spec.UserCaches {
		for i, cache := range toolchain.Caches(h.hidden) {
			if err := errors.Join(p.overlay(cache, filepath.Join(sp.scratch.caches(), strconv.Itoa(i))), sp.scratch.offer(s, cache)); err != nil {
				return err
			}
		}
	}
	return h.moveIn(s, sp.scratch, accountName, privateHome, "/tmp")
}

// build turns a spare into the sandbox.
func (h *host) build(s *box, sp *spare) error {
	guard, err := newGuard(s)
	if err != nil {
		return err
	}
	p := plan{view: sp.nursery.view, writable: []string{"/tmp", "/var/tmp", privateHome, "/dev"}, hidden: h.hidden}
	if len(s.spec.Root.Layers) > 0 {
		err = errors.Join(s.fillHome(sp.scratch), p.enterImage(s, sp))
	} else {
		err = h.showSystem(&p, s, sp)
	}
	if err != nil {
		return err
	}
	mounts := folders(s.spec)
	if home := s.home(sp.scratch); home.Source != sp.scratch.home() || len(home.Layers) > 0 {
		home.Target = privateHome
		mounts = append(mounts, home)
	}
	for i, m := range mounts {
		if err := sp.stack(m, filepath.Join(sp.scratch.caches(), "work"+strconv.Itoa(i))); err != nil {
			return fmt.Errorf("mount %s: %w", m.Target, err)
		}
		mounts[i].Target = s.Path(m.Target)
	}
	slices.SortStableFunc(mounts, func(a, b sandbox.Mount) int { return strings.Compare(a.Target, b.Target) })
	for _, m := range mounts {
		p.show(m)
	}
	if !s.spec.Root.Writable {
		p.seals = append(p.seals, guest.Step{Kind: guest.Seal, Path: newRoot})
	}
	steps := slices.Concat(p.steps, p.seals,
		[]guest.Step{{Kind: guest.Pivot, Path: newRoot}},
		guard.install(),
		h.backstop(p.writable),
		[]guest.Step{{Kind: guest.Confine}},
	)
	if s.spec.Root.AsRoot {
		filter, err := seccomp.PretendRoot()
		if err != nil {
			return err
		}
		steps = append(steps, guest.Step{Kind: guest.Filter, Data: filter})
	}
	if _, err = s.serve(); err == nil { // while the guest may still listen on any port
		_, err = s.guest.call(&guest.Message{Op: guest.Setup, Steps: steps})
	}
	return err
}

func (p *plan) show(m sandbox.Mount) {
	attributes := immutable
	if m.Writable {
		attributes = guest.NoDevices
		p.writable = append(p.writable, m.Target)
	}
	p.steps = append(p.steps, p.bind(m.Source, m.Target, attributes))
	p.mask(m.Source, m.Target, p.hidden)
}

// replace is not done ahead, since a spare would lose the mounts if the host's files were replaced while it waited.
func (p *plan) replace(files standIns) {
	for target, source := range files {
		if _, err := os.Stat(target); err == nil && toolchain.Within(target, p.shown...) {
			p.steps = append(p.steps, p.bind(source, target, immutable))
		}
	}
}

// mask covers what is hidden in the host folder source, which shows at target.
func (p *plan) mask(source, target string, hidden []string) {
	for _, name := range beneath(source, hidden) {
		info, err := os.Lstat(filepath.Join(source, name))
		switch at := path.Join(target, name); {
		case err != nil || info.Mode()&os.ModeSymlink != 0:
		case info.IsDir():
			p.steps = append(p.steps, p.mount("tmpfs", at, unix.MS_NODEV, "mode=755"))
			p.seals = append(p.seals, guest.Step{Kind: guest.Seal, Path: newRoot + at})
		default:
			p.steps = append(p.steps, p.bind("/dev/null", at, immutable)) // It cannot even be opened.
		}
	}
}

// overlay shows a cache, and sends what is written to it to dir, so that no command can poison it.
func (p *plan) overlay(cache toolchain.Cache, dir string) error {
	upper, work := filepath.Join(dir, "upper"), filepath.Join(dir, "work")
	step := p.bind(cache.Path, cache.Path, immutable)
	if cache.MustWrite {
		step = p.bind(upper, cache.Path, 0)
	}
	step.Kind, step.Data = guest.Overlay, overlayOptions([]string{cache.Path}, upper, work)
	p.steps = append(p.steps, step)
	p.writable = append(p.writable, cache.Path)
	p.mask(cache.Path, cache.Path, p.hidden)
	return errors.Join(os.MkdirAll(upper, 0o700), os.Mkdir(work, 0o700))
}

// stack has a mount's layers show through its source, as the guest sees that.
func (sp *spare) stack(m sandbox.Mount, work string) error {
	if len(m.Layers) == 0 || layer.Whole(m.Source) {
		return nil
	}
	step := guest.Step{Kind: guest.Mount, Source: "overlay", Path: m.Source, Flags: unix.MS_NODEV, Data: overlayOptions(m.Layers, m.Source, work)}
	// The kernel would cut longer options short.
	if len(step.Data) < os.Getpagesize() && os.MkdirAll(work, 0o700) == nil {
		if _, err := sp.call(&guest.Message{Op: guest.Setup, Steps: []guest.Step{step}}); err == nil {
			return nil
		}
	}
	return copyLayers(m)
}

func overlayOptions(layers []string, upper, work string) string {
	escape := strings.NewReplacer(`\`, `\\`, `,`, `\,`, `:`, `\:`).Replace
	var lower []string
	for _, dir := range layers {
		lower = append(lower, escape(dir))
	}
	// Volatile spares the whole disk a flush when the sandbox ends. Without an index,
	// upper can be used again while the kernel is still taking the last overlay apart.
	return fmt.Sprintf("userxattr,volatile,index=off,lowerdir=%s,upperdir=%s,workdir=%s", strings.Join(lower, ":"), escape(upper), escape(work))
}
