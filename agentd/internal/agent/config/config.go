// Package config reads the user's settings in AX_HOME, and a project's.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate"
)

// Config is the content of a config.yaml. Zero values mean the defaults.
type Config struct {
	// Home is the folder that holds the user's settings and state.
	Home string `yaml:"-"`
	// Limits are the permissions of projects that are not trusted. They can only tighten.
	Limits []permission.Policy `yaml:"-"`
	// UntrustedServers are those of projects that are not trusted. Only a crew task starts them, in its sandbox.
	UntrustedServers map[string]MCPServer `yaml:"-"`
	// ServerDirs has the project's folder for each of MCPServers that is a project's.
	ServerDirs map[string]string `yaml:"-"`

	Model       Model                `yaml:"model"`
	Providers   Providers            `yaml:"providers"`
	Permissions permission.Policy    `yaml:"permissions"`
	Tools       Tools                `yaml:"tools"`
	Subagents   Subagents            `yaml:"subagents"`
	Web         Web                  `yaml:"web"`
	MCPServers  map[string]MCPServer `yaml:"mcpServers"`
	Skills      Skills               `yaml:"skills"`
	Agents      Agents               `yaml:"agents"`
	Crew        Crew                 `yaml:"crew"`
	Substrate   substrate.Settings   `yaml:"substrate"`
}

// Tools says how tool calls are run.
type Tools struct {
	Concurrency Concurrency `yaml:"concurrency"`
}

// Subagents limits the agents that the model starts.
type Subagents struct {
	// Depth is 0 for none, 1 for children, and more for nesting.
	Depth       *int        `yaml:"depth"`
	Concurrency Concurrency `yaml:"concurrency"`
}

// MaxDepth returns Depth or its default.
func (s Subagents) MaxDepth() int { return *cmp.Or(s.Depth, new(1)) }

// Within returns s, lowered to what ceiling sets.
func (s Subagents) Within(ceiling Subagents) Subagents {
	if ceiling.Depth != nil {
		s.Depth = new(min(s.MaxDepth(), *ceiling.Depth))
	}
	s.Concurrency = s.Concurrency.within(ceiling.Concurrency)
	return s
}

// Concurrency is how many may run at once.
type Concurrency int

// Validate refuses a number out of range.
func (c Concurrency) Validate() error {
	if c < 1 || c > 64 {
		return errors.New("concurrency is from 1 to 64")
	}
	return nil
}

// Limit returns c or its default.
func (c Concurrency) Limit() int { return cmp.Or(int(c), 4) }

func (c Concurrency) within(ceiling Concurrency) Concurrency {
	if ceiling == 0 {
		return c
	}
	return min(Concurrency(c.Limit()), ceiling)
}

// Web configures the web tool.
type Web struct {
	Search Search `yaml:"search"`
}

// Search names the service that answers web searches.
type Search struct {
	// API is "searxng" or "brave".
	API       string  `yaml:"api"`
	URL       URL     `yaml:"url"`
	APIKeyEnv EnvName `yaml:"apiKeyEnv"`
}

// Validate refuses a service that could not be called.
func (s Search) Validate() error {
	if (s.API == "searxng" && s.URL != "") || (s.API == "brave" && s.APIKeyEnv != "") {
		return nil
	}
	return errors.New("search needs api: searxng with a url, or api: brave with an apiKeyEnv")
}

// Crew is the most that this device does for a gateway.
type Crew struct {
	AllowUnsandboxed bool `yaml:"allowUnsandboxed"`
	// AllowSleep lets the machine sleep while tasks work.
	AllowSleep bool `yaml:"allowSleep"`
	// Egress is the hosts that a task may ask for. It is ["*"] if not set.
	Egress Hosts `yaml:"egress"`
	// Images is the registries that images may come from. It is ["*"] if not set.
	Images Hosts `yaml:"images"`
	// Repositories lists the folders whose git repositories a workflow may name by path.
	Repositories []string `yaml:"repositories"`
	// CIRepositories is the same for runs from CI, whose code may be anyone's.
	CIRepositories []string `yaml:"ciRepositories"`
	// Env holds variables for every task, which its own replace.
	Env map[EnvName]string `yaml:"env"`
	// CacheSize bounds all that the device keeps to make later tasks quicker.
	CacheSize CacheSize `yaml:"cacheSize"`
	// Slots is how many tasks run at once, or 0 if not set.
	Slots  int               `yaml:"slots"`
	Labels map[string]string `yaml:"labels"`
}

// CacheSize is an amount such as 50GiB. It is 20 GiB if not set.
type CacheSize string

// Validate refuses what is not an amount.
func (s CacheSize) Validate() error {
	if _, err := humanize.ParseBytes(string(s)); err != nil {
		return fmt.Errorf("%.80q is not a size, such as 50GiB", string(s))
	}
	return nil
}

// Bytes returns the amount.
func (s CacheSize) Bytes() int64 {
	n, _ := humanize.ParseBytes(cmp.Or(string(s), "20GiB"))
	return int64(min(n, math.MaxInt64))
}

// Hosts are rules for [egress.ParseRules].
type Hosts []string

// Validate refuses a rule that is malformed.
func (h Hosts) Validate() error {
	_, err := egress.ParseRules(h)
	return err
}

// Home returns the absolute path of AX_HOME, which need not exist.
func Home() (string, error) {
	if dir := os.Getenv("AX_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set AX_HOME", err)
	}
	return filepath.Join(dir, ".ax"), nil
}

// Load reads config.yaml in home. A missing file gives the defaults.
func Load(home string) (Config, error) {
	c := Config{Home: home, Crew: Crew{Egress: []string{"*"}, Images: []string{"*"}}}
	data, err := os.ReadFile(c.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	err = decode(c.Path(), data, &c)
	return c, err
}

// Path is where the user's settings are.
func (c Config) Path() string { return filepath.Join(c.Home, "config.yaml") }

// An Error is a mistake in the settings, or in the choice of a model.
type Error struct{ error }

// ExitCode is that of bad input.
func (Error) ExitCode() int { return 2 }

func mistake(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }
