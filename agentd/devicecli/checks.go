package devicecli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/device"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
	"github.com/axcrew/axcrew/agentd/internal/device/proof"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate"
)

// inSandbox gives try this machine's back end, and an empty workspace.
func inSandbox(home string, try func(backend *local.Backend, workspace string) finding) finding {
	backend, err := local.New(local.Options{StateDir: filepath.Join(home, "sandbox"), Hide: []string{home}})
	if err != nil {
		return found(broken, "%v\nSee that you can write to %s, or set AX_HOME.", err, home)
	}
	defer backend.Close()
	workspace, err := os.MkdirTemp(home, "doctor-")
	if err != nil {
		return found(broken, "%v\nSee that you can write to %s, or set AX_HOME.", err, home)
	}
	defer os.RemoveAll(workspace)
	return try(backend, workspace)
}

// prove tries the sandbox as the daemon does, once for all the checks that ask.
func (d *doctor) prove(ctx context.Context, backend *local.Backend, dir string) proof.Proof {
	if d.proof == nil {
		d.proof = new(proof.Make(ctx, backend, dir))
	}
	return *d.proof
}

func (d *doctor) trySandbox(ctx context.Context) finding {
	return inSandbox(d.settings.Home, func(backend *local.Backend, dir string) finding {
		p := d.prove(ctx, backend, dir)
		p.Trials = slices.DeleteFunc(slices.Clone(p.Trials), func(t proof.Trial) bool { return t.Claim == proof.Commits }) // That is for tryGit.
		switch level := backend.Level(); {
		case p.Err() != nil:
			return found(broken, "%s, but %v\n%s", level, p.Err(), cmp.Or(backend.Advice(), "See that sh is on your PATH. If it is, report this, with what `ax doctor --report` prints."))
		case level == local.None && d.settings.Crew.AllowUnsandboxed:
			return found(limited, "none, so only tasks with `sandbox: none` run here\n%s", backend.Advice())
		case backend.Advice() != "":
			return found(broken, "%s\n%s", level, backend.Advice())
		case len(backend.Limitable()) == 0:
			return found(limited, "%s, without limits, so tasks that set resources.limits go elsewhere\n"+
				"On Linux, start the device as: systemd-run --user --scope -p Delegate=yes ax crew connect", level)
		}
		return found(works, "%s, with limits on %s", backend.Level(), strings.Trim(fmt.Sprint(backend.Limitable()), "[]"))
	})
}

// tryGit commits inside the sandbox, which is where a task's work is committed.
func (d *doctor) tryGit(ctx context.Context) finding {
	version, err := commits.Own("").Text(ctx, "--version")
	if err != nil {
		return found(broken, "%v, so no task with a repository runs here\nInstall git, and put it on your PATH.", err)
	}
	return inSandbox(d.settings.Home, func(backend *local.Backend, dir string) finding {
		if p := d.prove(ctx, backend, dir); !p.Holds(proof.Commits) {
			return found(broken, "%s cannot commit inside the sandbox: %v\nInstall git from your system's packages.", version, p.Err())
		}
		return found(works, "%s commits inside the sandbox", version)
	})
}

func (d *doctor) tryModel(ctx context.Context) finding {
	endpoint, err := d.settings.Endpoint(config.Choice{})
	if err != nil && len(d.settings.InUse()) == 0 {
		return found(limited, "none, so the built-in agent does not run here\nRun `ax auth login`, or set model and providers in %s.", d.settings.Path())
	}
	if err != nil {
		return found(broken, "%v", err)
	}
	if err := harness.TryModel(ctx, d.settings); err != nil {
		return found(broken, "%s: %v\nCheck that its service is up, and its address, name and key in %s.", endpoint.ModelRef, err, d.settings.Path())
	}
	return found(works, "%s answers", endpoint.ModelRef)
}

func (d *doctor) tryAgent(ctx context.Context, m outside.Member) finding {
	if !m.Enabled || !installed(m) {
		state, note := describe(d.settings, m)
		return found(limited, "%s; %s", state, note)
	}
	grant, err := m.Grant(d.settings)
	if err != nil {
		return found(broken, "%v", err)
	}
	return inSandbox(d.settings.Home, func(backend *local.Backend, workspace string) finding {
		if err := grant.Try(ctx, backend, sandbox.Spec{Workspace: workspace, Unconfined: backend.Level() == local.None}); err != nil {
			return found(broken, "%s\nCheck its key or sign-in. If it is out of date, %s", strings.TrimSpace(err.Error()), howToInstall(m))
		}
		return found(works, "%s answers; %s", m.Title(), credentials(d.settings, m))
	})
}

func (d *doctor) tryGateway(ctx context.Context) finding {
	id, err := device.LoadIdentity(d.dir)
	if errors.Is(err, device.ErrNotPaired) {
		return found(limited, "%v", err)
	} else if err != nil {
		return found(broken, "%v", err)
	}
	switch err := id.TryGateway(ctx, d.dir); {
	case errors.Is(err, device.ErrRevoked):
		return found(broken, "%v", err)
	case err != nil:
		return found(broken, "%s: %v\nCheck that `axcrew up` is running, and that this machine can reach that address.", id.URL, err)
	case !device.Running(d.dir):
		return found(limited, "%s accepts %s, which takes no tasks yet\nRun: ax crew connect", id.URL, id.Name)
	}
	if advice := restartAdvice(d.dir); advice != "" {
		return found(limited, "%s accepts %s, but its daemon has old settings\n%s", id.URL, id.Name, advice)
	}
	return found(works, "%s accepts %s, and its daemon is running", id.URL, id.Name)
}

// tryCluster starts no actor, since it has no image to run.
func (d *doctor) tryCluster(ctx context.Context) finding {
	cluster, err := substrate.New(d.settings.Substrate, "doctor")
	if err == nil {
		defer cluster.Close()
		_, err = cluster.Names(ctx)
	}
	if err != nil {
		return found(broken, "%v\nCheck the cluster's address, token and certificate under substrate in %s.", err, d.settings.Path())
	}
	return found(works, "%s accepts the token", d.settings.Substrate.Endpoint)
}
