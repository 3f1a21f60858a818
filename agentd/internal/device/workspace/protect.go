package workspace

import (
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

// takeFingerprints notes the files that an agent may not change, and those in conflict, which it must.
// The files themselves are compared, since an agent can have git overlook a change.
func (ws *Workspace) takeFingerprints() (map[string]string, error) {
	if !ws.Task.IsAgent() {
		return nil, nil
	}
	protected, err := ws.protectedFiles()
	if err != nil {
		return nil, fmt.Errorf("protect: %w", err)
	}
	fingerprints := map[string]string{}
	for _, target := range protected {
		if fingerprint := ws.fingerprint(target); fingerprint != "" {
			fingerprints[target] = fingerprint
		}
	}
	for target := range ws.conflicting() {
		fingerprints[target] = ws.fingerprint(target)
	}
	return fingerprints, nil
}

// protectedFiles returns the task's paths of those that protect names, or else of the scripts that the check runs.
func (ws *Workspace) protectedFiles() (targets []string, err error) {
	var names []string
	if ws.Task.Protect == nil {
		env := []string{"AX_WORKSPACE=" + proto.WorkspaceRoot, "AX_ARTIFACTS=" + path.Join(ExchangeFolder, artifactsDir), "PWD=."}
		for _, v := range ws.Task.Env {
			env = append(env, v.Name+"="+v.Value)
		}
		names = script.Runs(ws.Task.Check, env...)
	} else if names, _, err = ws.matchFiles(ws.Task.Protect); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !path.IsAbs(name) {
			name = path.Join(ws.WorkingFolder(), name)
		}
		if slices.ContainsFunc(ws.layout, func(m sandbox.Mount) bool { return within(name, m.Target) }) {
			targets = append(targets, name)
		}
	}
	return targets, nil
}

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
	root, err := ws.inTask(mount.Target)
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
