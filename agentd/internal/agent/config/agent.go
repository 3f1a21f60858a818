package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// Agent is an outside agent that speaks the Agent Client Protocol, with all that it is given.
type Agent struct {
	Command []string `yaml:"command"`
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

// Validate refuses an agent that could not be started.
func (a Agent) Validate() error {
	if len(a.Command) == 0 {
		return errors.New("an agent needs a command")
	}
	if i := slices.IndexFunc(a.Files, func(f string) bool { return !filepath.IsLocal(f) || f[0] == '~' }); i >= 0 {
		return fmt.Errorf("%q must be relative to your home folder, as in .codex/auth.json", a.Files[i])
	}
	return nil
}
