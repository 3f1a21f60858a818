package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// BuiltInAgents names the outside agents that need no command.
var BuiltInAgents = []string{"claude", "codex", "gemini", "opencode"}

// Agents are by name.
type Agents map[string]Agent

// Validate refuses an agent that could not be started.
func (as Agents) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(as)) {
		if len(as[name].Command) == 0 && !slices.Contains(BuiltInAgents, name) {
			return fmt.Errorf("an agent needs a command, and %q has none; only %s are built in", name, strings.Join(BuiltInAgents, ", "))
		}
	}
	return nil
}

// Agent is an outside agent that speaks the Agent Client Protocol, with all that it is given.
type Agent struct {
	Command []string `yaml:"command"`
	// Provider is where the daemon passes its model requests on to, adding the key.
	Provider string `yaml:"provider"`
	// Model replaces a built-in agent's own choice.
	Model string `yaml:"model"`
	// Mode is the ID of one of its session modes, which mostly say what it asks about.
	Mode string `yaml:"mode"`
	// Egress lists the hosts that it needs. They need not be within crew.egress.
	Egress Hosts             `yaml:"egress"`
	Env    map[string]string `yaml:"env"`
	// Keys names variables that are passed on from the daemon, and masked.
	Keys []EnvName `yaml:"keys"`
	// Files are copied from the user's home to the same places in the sandbox's.
	Files []string `yaml:"files"`
	// CI lets runs that a ci token submitted use the agent, and so reach what it is given.
	CI bool `yaml:"ci"`
}

// Validate refuses what the agent could not be given.
func (a Agent) Validate() error {
	if a.Model != "" && len(a.Command) > 0 {
		return errors.New("an agent with a command takes no model: name that in its command or env")
	}
	if i := slices.IndexFunc(a.Files, func(f string) bool { return !filepath.IsLocal(f) || f[0] == '~' }); i >= 0 {
		return fmt.Errorf("%q must be relative to your home folder, as in .codex/auth.json", a.Files[i])
	}
	return nil
}
