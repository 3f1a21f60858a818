package attempt

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/agentd/internal/draft"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/script"
	"github.com/axcrew/axcrew/proto"
)

// takeFingerprints notes the files that an agent may not change, and those in conflict, which it must.
// The files themselves are compared, since an agent can have git overlook a change.
func (a *Attempt) takeFingerprints() (map[string]string, error) {
	if !a.Task.IsAgent() {
		return nil, nil
	}
	protected, err := a.protectedFiles()
	if err != nil {
		return nil, fmt.Errorf("protect: %w", err)
	}
	fingerprints := map[string]string{}
	for _, target := range protected {
		if fingerprint := a.fingerprint(target); fingerprint != "" {
			fingerprints[target] = fingerprint
		}
	}
	for target := range a.conflicting() {
		fingerprints[target] = a.fingerprint(target)
	}
	return fingerprints, nil
}

// protectedFiles returns the task's paths of those that protect names, or else of the scripts that the check runs.
func (a *Attempt) protectedFiles() (targets []string, err error) {
	var names []string
	if a.Task.Protect == nil {
		names = script.Runs(a.Task.Check, "AX_WORKSPACE="+proto.WorkspaceRoot, "PWD=.")
	} else if names, err = a.matchFiles(a.Task.Protect); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !path.IsAbs(name) {
			name = path.Join(a.workingFolder(), name)
		}
		if slices.ContainsFunc(a.layout, func(m sandbox.Mount) bool { return within(name, m.Target) }) {
			targets = append(targets, name)
		}
	}
	return targets, nil
}

// conflicting returns the task's paths of the files that it starts with in conflict.
func (a *Attempt) conflicting() map[string]bool {
	targets := map[string]bool{}
	for _, c := range a.checkouts {
		for _, file := range c.Conflicts {
			targets[path.Join(c.target, file)] = true
		}
	}
	return targets
}

func (a *Attempt) fingerprint(target string) string {
	mount, rest := a.layout.find(target)
	root, err := a.inTask(mount.Target)
	if err != nil {
		return ""
	}
	defer root.Close()
	return draft.Fingerprint(root, rest)
}

func (a *Attempt) hasChanged(target string) bool {
	return a.fingerprint(target) != a.record.get().Fingerprints[target]
}

// violations lists the protected files that have changed. Of new files, only those among touched, the
// task's paths of what it commits, count: a test may leave an ignored cache beside itself.
func (a *Attempt) violations(touched []string) (changed []string) {
	candidates := slices.Collect(maps.Keys(a.record.get().Fingerprints))
	for _, target := range touched {
		name, inside := strings.CutPrefix(target, a.workingFolder()+"/")
		if inside && slices.ContainsFunc(a.Task.Protect, func(glob string) bool {
			return doublestar.MatchUnvalidated(path.Clean(glob), name) || doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
		}) {
			candidates = append(candidates, target)
		}
	}
	slices.Sort(candidates)
	conflicting := a.conflicting()
	for _, target := range slices.Compact(candidates) {
		if !conflicting[target] && a.hasChanged(target) {
			changed = append(changed, strings.TrimPrefix(target, a.workingFolder()+"/"))
		}
	}
	return changed
}
