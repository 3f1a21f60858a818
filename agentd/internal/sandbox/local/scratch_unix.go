//go:build linux || darwin

package local

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/layer"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// scratch is how the paths begin of a sandbox's private folders on disk. They have
// no parent of their own, since a folder costs as much as several mounts.
type scratch string

func (d scratch) home() string   { return string(d) + "-home" }
func (d scratch) tmp() string    { return string(d) + "-tmp" }
func (d scratch) caches() string { return string(d) + "-caches" }

func (h *host) newScratch() (scratch, error) {
	d := scratch(filepath.Join(h.slot.dir, h.nextName()))
	return d, errors.Join(os.Mkdir(d.home(), 0o700), os.Mkdir(d.tmp(), 0o700))
}

// discard removes d in the background: a build can leave a great many files.
func (h *host) discard(d scratch) {
	h.chores.Go(func() {
		_, _, _ = hostfs.RemoveAll(d.home()), hostfs.RemoveAll(d.tmp()), hostfs.RemoveAll(d.caches())
		layer.Forget(d.home())
	})
}

// home returns the sandbox's private home, which is in d unless the spec has another.
func (s *box) home(d scratch) sandbox.Mount {
	return sandbox.Mount{Source: cmp.Or(s.spec.Home.Source, d.home()), Layers: s.spec.Home.Layers, Writable: true}
}

// offer leads a tool in s to one of the user's caches.
func (d scratch) offer(s *box, cache toolchain.Cache) error {
	if cache.Variable != "" {
		s.env = append(s.env, cache.Variable+"="+cache.Path)
		return nil
	}
	link := filepath.Join(d.home(), cache.Link)
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	return os.Symlink(cache.Path, link)
}

// access lists host paths, for the levels at which a sandbox has no view of its own.
type access struct {
	readable, writable []string
	// tmp is the private temporary folder, which is among the writable ones.
	tmp string
}

// furnish gives s a home and temporary folder at their host paths, and returns all that it may use.
func (h *host) furnish(s *box) (access, error) {
	d, err := h.newScratch()
	s.onClose(func() { h.discard(d) })
	home := s.home(d)
	err = errors.Join(err, h.moveIn(s, d, ownName(), home.Source, d.tmp()), copyLayers(home))
	s.setJava("user.home="+home.Source, "java.io.tmpdir="+d.tmp())
	a := access{writable: []string{s.spec.Workspace, home.Source, d.tmp()}, tmp: d.tmp()}
	a.readable = append(append(a.readable, systemFolders...), h.tools().Folders...)
	for _, m := range s.spec.Mounts {
		if m.Writable {
			a.writable = append(a.writable, m.Source)
		} else {
			a.readable = append(a.readable, m.Source)
		}
	}
	if s.spec.UserCaches {
		for _, cache := range toolchain.Caches(h.hidden) {
			if !cache.MustWrite {
				a.readable = append(a.readable, cache.Path)
				err = errors.Join(err, d.offer(s, cache))
			}
		}
	}
	return a, err
}
