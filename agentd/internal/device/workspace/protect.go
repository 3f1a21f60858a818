package workspace

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/script"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// readyForAgent adds the agent's own earlier work, if any, and notes the files that it may not change, and those in conflict, which it must.
// Protected files count as its needs left them, or a change that one attempt made would pass in the next.
// The files themselves are compared, since an agent can have git overlook a change.
func (ws *Workspace) readyForAgent(ctx context.Context) error {
	protected, err := ws.protectedFiles()
	if err != nil {
		return fmt.Errorf("protect: %w", err)
	}
	ws.fingerprints = map[string]string{}
	given := ws.conflicting()
	for _, target := range protected {
		if fingerprint := ws.fingerprint(target); fingerprint != "" && !given[target] {
			ws.fingerprints[target] = fingerprint
		}
	}
	if ws.Continuation != nil {
		if err := ws.takeUpEarlierWork(ctx); err != nil {
			return err
		}
		ws.protectFromEarlierWork(given)
	}
	for target := range ws.conflicting() {
		ws.fingerprints[target] = ws.fingerprint(target)
	}
	return nil
}

// protectFromEarlierWork notes the files that match protect, and that an earlier attempt has made, as ones that should not be there.
func (ws *Workspace) protectFromEarlierWork(exempt map[string]bool) {
	if len(ws.Task.Protect) == 0 {
		return
	}
	protected, _ := ws.protectedFiles() // the globs have been tried
	for _, target := range protected {
		if _, known := ws.fingerprints[target]; !known && !exempt[target] {
			ws.fingerprints[target] = ""
		}
	}
}

// protectedFiles returns the task's paths of those that protect names, or else of the scripts that the check runs.
func (ws *Workspace) protectedFiles() (targets []string, err error) {
	names, dir := ws.checkScripts(), ws.CommandFolder()
	if ws.Task.Protect != nil {
		dir = ws.WorkingFolder()
		if names, _, err = ws.matchFiles(ws.Task.Protect); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if !path.IsAbs(name) {
			name = path.Join(dir, name)
		}
		if slices.ContainsFunc(ws.layout, func(m sandbox.Mount) bool { return within(name, m.Target) }) {
			targets = append(targets, name)
		}
	}
	return targets, nil
}

// checkScripts returns the files that the check runs, unless protect takes their place.
func (ws *Workspace) checkScripts() []string {
	if ws.Task.Protect != nil {
		return nil
	}
	env := []string{"AX_WORKSPACE=" + proto.WorkspaceRoot, "AX_ARTIFACTS=" + path.Join(ExchangeFolder, artifactsDir), "PWD=."}
	for _, v := range ws.Task.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	return script.Runs(ws.Task.Check, env...)
}

func (ws *Workspace) mayProtect() bool { return len(ws.Task.Protect)+len(ws.checkScripts()) > 0 }

// conflicting returns the task's paths of the files that it starts with in conflict.
func (ws *Workspace) conflicting() map[string]bool {
	targets := map[string]bool{}
	for _, c := range ws.checkouts {
		for _, file := range c.Conflicts {
			targets[path.Join(c.target, file)] = true
		}
	}
	return targets
}

func (ws *Workspace) fingerprint(target string) string {
	mount, rest := ws.layout.find(target)
	root, err := ws.layout.open(mount.Target)
	if err != nil {
		return ""
	}
	defer root.Close()
	return draft.Fingerprint(root, rest)
}

func (ws *Workspace) hasChanged(target string) bool {
	return ws.fingerprint(target) != ws.fingerprints[target]
}

// violations lists the protected files that have changed. Of new files, only those among touched, the
// task's paths of what it commits, count: a test may leave an ignored cache beside itself.
func (ws *Workspace) violations(touched []string) (changed []string) {
	candidates := slices.Collect(maps.Keys(ws.fingerprints))
	for _, target := range touched {
		name, inside := strings.CutPrefix(target, ws.WorkingFolder()+"/")
		if inside && slices.ContainsFunc(ws.Task.Protect, func(glob string) bool {
			return doublestar.MatchUnvalidated(path.Clean(glob), name) || doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
		}) {
			candidates = append(candidates, target)
		}
	}
	slices.Sort(candidates)
	conflicting := ws.conflicting()
	for _, target := range slices.Compact(candidates) {
		if !conflicting[target] && ws.hasChanged(target) {
			changed = append(changed, strings.TrimPrefix(target, ws.WorkingFolder()+"/"))
		}
	}
	return changed
}
