// Package proof tries in a real sandbox what tasks rely on, so that a device offers only what works on it.
package proof

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
)

// patience bounds all the trials together. They take some tens of milliseconds.
const patience = time.Minute

// A Claim is something that a sandbox should do, in words that follow "it".
type Claim string

// The claims. A sandbox that fails [Opens] is tried no further, and an unconfined one makes only the first three.
const (
	Opens      Claim = "opens"
	Runs       Claim = "runs a script from its workspace, and reads and writes there"
	Commits    Claim = "commits"
	KeepsFiles Claim = "is refused your home"
	KeepsNet   Claim = "is refused the network"
	Proxies    Claim = "reaches its proxy"
	Listens    Claim = "listens on loopback"
)

// A Trial is a claim, and why it does not hold, if so.
type Trial struct {
	Claim
	Err error
}

// A Proof is how the trials of a back end's best level went.
type Proof struct {
	Tried  local.Level
	Trials []Trial
}

// Holds reports whether each of the claims was tried, and passed.
func (p Proof) Holds(claims ...Claim) bool {
	return !slices.ContainsFunc(claims, func(c Claim) bool { return !slices.Contains(p.Trials, Trial{Claim: c}) })
}

// Level is the one that can be offered: none, unless commands work in it and are kept in.
func (p Proof) Level() local.Level {
	if !p.Holds(Runs, KeepsFiles, KeepsNet) || p.Tried == local.Namespaces && !p.Holds(Listens) {
		return local.None
	}
	return p.Tried
}

// Err has each trial that failed.
func (p Proof) Err() (err error) {
	for _, t := range p.Trials {
		if t.Err != nil {
			err = errors.Join(err, fmt.Errorf("the trial that it %s failed: %w", t.Claim, t.Err))
		}
	}
	return err
}

func (p *Proof) note(c Claim, err error) { p.Trials = append(p.Trials, Trial{c, err}) }

// Make runs the trials in dir, which the back end must hide. It makes that folder afresh, and removes it.
func Make(ctx context.Context, backend *local.Backend, dir string) Proof {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = hostfs.RemoveAll(dir) // A process that died may have left it.
	defer func() { _ = hostfs.RemoveAll(dir) }()
	p := Proof{Tried: backend.Level()}
	if err := p.try(ctx, backend, dir); err != nil {
		p.note(Opens, err)
	}
	return p
}

func (p *Proof) try(ctx context.Context, backend *local.Backend, dir string) error {
	spec := sandbox.Spec{Workspace: filepath.Join(dir, "workspace"), Unconfined: p.Tried == local.None}
	private := filepath.Join(dir, "private")
	if err := errors.Join(os.MkdirAll(spec.Workspace, 0o700), os.WriteFile(private, nil, 0o600)); err != nil {
		return err
	}
	outside, err := listenOutside(ctx, &spec)
	if err != nil {
		return err
	}
	defer outside.Close()
	box, err := backend.Open(ctx, spec)
	if err != nil {
		return err
	}
	defer box.Close()
	p.note(Runs, tryScript(ctx, box))
	p.note(Commits, tryCommit(ctx, box))
	if spec.Unconfined {
		return nil
	}
	seen := look(ctx, box, request{Outside: outside.Addr().String(), Private: append(filesOfHome(), private)})
	p.note(KeepsFiles, seen.failure(KeepsFiles))
	p.note(KeepsNet, seen.failure(KeepsNet))
	p.note(Proxies, seen.failure(Proxies))
	if p.Tried == local.Seatbelt { // There it takes leave to use all of the device's loopback.
		spec.Loopback = []uint16{0}
		if box, err = backend.Open(ctx, spec); err != nil {
			return err
		}
		defer box.Close()
		seen = look(ctx, box, request{Outside: outside.Addr().String()})
	}
	if p.Tried != local.Landlock {
		p.note(Listens, seen.failure(Listens))
	}
	return nil
}

func tryScript(ctx context.Context, box sandbox.Sandbox) error {
	const script = "echo tried > file; read word < file; echo $word twice > file\n"
	if err := box.Files().WriteFile("script", []byte(script), 0o600); err != nil {
		return err
	}
	if _, err := run(ctx, box, sandbox.Command{Argv: []string{"sh", "-e", "script"}}); err != nil {
		return err
	}
	written, err := box.Files().ReadFile("file")
	if err == nil && string(written) != "tried twice\n" {
		err = fmt.Errorf("it wrote %.40q", written)
	}
	return err
}

func tryCommit(ctx context.Context, box sandbox.Sandbox) error {
	env := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + commits.Nowhere}
	for _, line := range []string{
		"git init --quiet --template=",
		"git -c user.name=ax -c user.email=ax@localhost -c maintenance.auto=false commit --quiet --allow-empty --message=tried",
	} {
		if _, err := run(ctx, box, sandbox.Command{Argv: strings.Fields(line), Env: env}); err != nil {
			return err
		}
	}
	return nil
}

// filesOfHome returns the files at the top of the user's home, apart from this program, which the sandbox is shown.
func filesOfHome() (files []string) {
	const most = 20
	self, _ := os.Executable()
	home, _ := os.UserHomeDir()
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if entry.Type().IsRegular() && entry.Name() != filepath.Base(self) && len(files) < most {
			files = append(files, filepath.Join(home, entry.Name()))
		}
	}
	return files
}

// run returns what a command prints, if it succeeds.
func run(ctx context.Context, box sandbox.Sandbox, cmd sandbox.Command) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	exit, err := box.Run(ctx, cmd)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s exited with %d: %.300s", filepath.Base(cmd.Argv[0]), exit.Code, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), err
}
