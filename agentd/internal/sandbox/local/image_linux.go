package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/seccomp"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

const (
	usualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// aptSettings is where apt is told not to become another user, which it would check.
	aptSettings = "etc/apt/apt.conf.d"
)

// enterImage plans a root that has nothing of the host's system.
func (p *plan) enterImage(s *box, sp *spare) error {
	root := sandbox.Mount{Source: cmp.Or(s.spec.Root.Source, filepath.Join(sp.scratch.caches(), "root")), Layers: s.spec.Root.Layers}
	s.scratch = append(s.scratch, root.Source)
	for name, content := range imageFiles(s.spec.Root) {
		file := filepath.Join(root.Source, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	if err := sp.stack(root, filepath.Join(sp.scratch.caches(), "work")); err != nil {
		return fmt.Errorf("mount the image: %w", err)
	}
	p.steps = slices.Concat(p.steps,
		[]guest.Step{{Kind: guest.Pin, Path: root.Source, Flags: guest.NoDevices}, {Kind: guest.Visit, Path: root.Source}},
		p.private(sp.scratch),
		[]guest.Step{p.mount("tmpfs", "/dev", unix.MS_NODEV, "mode=755"), {Kind: guest.Offer, Source: processors, Path: newRoot + processors, Flags: immutable}},
		p.kernel(),
	)
	p.seals = append(p.seals, guest.Step{Kind: guest.Seal, Path: newRoot + "/dev"})
	if s.spec.Root.Writable {
		p.writable = append(p.writable, "/")
	}
	s.logInToImage()
	return nil
}

// imageFiles returns the contents of those that a sandbox puts over an image's own.
func imageFiles(root sandbox.Root) map[string]string {
	files := map[string]string{"/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n", "/etc/resolv.conf": resolverSettings()}
	if !root.AsRoot {
		uid, gid := guest.IDs()
		files["/etc/passwd"] = withEntry(readLayers(root.Layers, "etc/passwd"), uid, fmt.Sprintf("%d:%s:%s:%s", gid, accountName, privateHome, shellIn(root)))
		files["/etc/group"] = withEntry(readLayers(root.Layers, "etc/group"), gid, "")
	} else if inLayers(root.Layers, aptSettings) {
		files[aptSettings+"/99-ax-sandbox"] = "APT::Sandbox::User \"root\";\n"
	}
	return files
}

// readLayers returns a small file of the top layer that has it. No link leads out of that layer.
func readLayers(layers []string, name string) string {
	for _, dir := range layers {
		if file, err := os.OpenInRoot(dir, name); err == nil {
			data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
			_ = file.Close()
			return string(data)
		}
	}
	return ""
}

func inLayers(layers []string, name string) bool {
	return slices.ContainsFunc(layers, func(dir string) bool {
		file, err := os.OpenInRoot(dir, name)
		return err == nil && file.Close() == nil
	})
}

func shellIn(root sandbox.Root) string {
	if inLayers(root.Layers, "bin/bash") || inLayers(root.Layers, "usr/bin/bash") {
		return "/bin/bash"
	}
	return "/bin/sh"
}

// logInToImage sets the image's variables, apart from its home.
func (s *box) logInToImage() {
	root, user, path := s.spec.Root, accountName, usualPath
	if root.AsRoot {
		user = "root"
	}
	env, bins := toolchain.Installing(privateHome)
	s.env = append(s.env, env...)
	s.logIn(user, privateHome, "/tmp", path)
	s.env = append(s.env, "LANG=C.UTF-8", "SHELL="+shellIn(root)) // The image may not have the daemon's locale.
	for _, pair := range root.Env {
		switch name, value, ok := strings.Cut(pair, "="); {
		case name == "PATH":
			path = value
		case ok && name != "HOME":
			s.env = append(s.env, pair)
		}
	}
	s.env = append(s.env, "PATH="+strings.Join(append(bins, path), ":"))
}

// newRootSpare returns a guest in which this process's user is called root. The nursery
// cannot start one, since it has given that user another name. It is needed too seldom to be kept ready.
func (h *host) newRootSpare() (*spare, error) {
	n, err := h.liveNursery()
	if err != nil {
		return nil, err
	}
	filter, err := seccomp.Namespaced()
	if err != nil {
		return nil, err
	}
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | ownNamespaces}
	guest.KeepRights(attr)
	attr.UidMappings[0].ContainerID, attr.GidMappings[0].ContainerID = 0, 0
	l, err := h.startGuest(attr)
	if err != nil {
		return nil, err
	}
	sp := &spare{link: l, nursery: n}
	if err = h.ration.enrol(l); err == nil {
		err = h.isolate(sp, guest.Step{Kind: guest.RaiseLoopback}, guest.Step{Kind: guest.Filter, Data: filter})
	}
	if err != nil {
		h.scrap(sp)
		return nil, err
	}
	return sp, nil
}

// isolate gives a guest that is to enter an image its scratch folders, and mounts of its own.
func (h *host) isolate(sp *spare, more ...guest.Step) (err error) {
	if sp.scratch, err = h.newScratch(); err != nil {
		return err
	}
	reply, err := sp.call(&guest.Message{Op: guest.Setup, Steps: append([]guest.Step{{Kind: guest.Isolate, Data: hostName}}, more...)})
	if err == nil {
		guest.CloseFiles(reply.FDs...) // The nursery could not start another guest in its network.
	}
	return err
}

// openSidecar has the guest of s, which is not confined yet, start another that shares only its network and its limits.
func (h *host) openSidecar(s *box, parent *spare, spec sandbox.Spec) error {
	if len(spec.Root.Layers) == 0 {
		return errors.New("a sidecar needs an image")
	}
	side, err := newBox(spec, Namespaces, h.hidden)
	if err != nil {
		return err
	}
	s.sidecars = append(s.sidecars, side)
	side.cgroup, side.maxProcesses = s.cgroup, s.maxProcesses
	l, socket, err := newLink()
	if err != nil {
		return err
	}
	program, _ := executable()
	command := guest.Command{Argv: []string{program}, Env: guest.Env(), Dir: "/", Namespaces: ownNamespaces &^ unix.CLONE_NEWNET}
	_, err = parent.send(&guest.Message{Op: guest.Run, FDs: []int{int(socket.Fd())}, Command: command})
	_ = socket.Close()
	sp := &spare{link: l, nursery: parent.nursery}
	side.guest = l
	side.onClose(func() { h.scrap(sp) })
	if err = cmp.Or(err, h.isolate(sp)); err == nil {
		err = h.build(side, sp)
	}
	s.scratch = append(s.scratch, side.scratch...)
	return err
}
