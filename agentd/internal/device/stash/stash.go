// Package stash keeps an outside agent's own session on the device between attempts, so that it can load that again.
//
// Such an agent saves its sessions in dot folders of its home, and a task's home goes with its sandbox.
// Nothing here is needed: without a stash, the agent is given its history as text.
package stash

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// Ext ends the name of a stash's file. That has the session's ID, quoted, on a line, and then a tar archive.
const Ext = ".stash"

const (
	maxBytes = 64 << 20
	keptFor  = 7 * 24 * time.Hour
	timeout  = 10 * time.Second
)

// bulky has what toolchains put in a home.
var bulky = []string{".cache", ".npm", ".cargo", ".rustup", ".m2", ".gradle", ".local/lib", ".local/bin", "node_modules"}

// Stash is that of one conversation.
type Stash struct {
	Path string
	// OwnHome is whether the task has a home of its own. The owner's needs no saving.
	OwnHome bool
	// Excluded has files of the home that are not to be kept.
	Excluded []string
}

// Save keeps a session, unless its ID is empty, and removes the stashes that are past their time.
func (s Stash) Save(ctx context.Context, box sandbox.Sandbox, session string) {
	if session == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s.sweep()
	if err := s.write(ctx, box, session); err != nil {
		_ = os.Remove(s.Path)
	}
}

func (s Stash) write(ctx context.Context, box sandbox.Sandbox, session string) error {
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := fmt.Fprintf(file, "%q\n", session); err != nil || !s.OwnHome {
		return err
	}
	// head keeps to the bound, and a cut archive then fails to unpack.
	argv := []string{"sh", "-c", `cd && tar -cf - "$@" ./.[!.]* | head -c ` + strconv.Itoa(maxBytes), "sh"}
	for _, name := range slices.Concat(bulky, s.Excluded) {
		argv = append(argv, "--exclude="+filepath.ToSlash(name))
	}
	return sandbox.Do(ctx, box, sandbox.Command{Argv: argv, Stdout: file, Stderr: io.Discard})
}

// Restore puts the saved files back, and returns the session's ID, or "" if there is none.
// It uses the stash up, so that an attempt which leaves none does not lead back to an older one.
func (s Stash) Restore(ctx context.Context, box sandbox.Sandbox) string {
	file, err := os.Open(s.Path)
	if err != nil {
		return ""
	}
	defer os.Remove(s.Path)
	defer file.Close()
	var session string
	rest := bufio.NewReader(file)
	if _, err := fmt.Fscanf(rest, "%q\n", &session); err != nil {
		return ""
	}
	if s.OwnHome && sandbox.Do(ctx, box, sandbox.Command{Argv: []string{"sh", "-c", "cd && tar -xf -"}, Stdin: rest, Stderr: io.Discard}) != nil {
		return ""
	}
	return session
}

func (s Stash) sweep() {
	entries, _ := os.ReadDir(filepath.Dir(s.Path))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != Ext {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(filepath.Dir(s.Path), entry.Name()))
		}
	}
}
