package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

// ProjectFile is where a project keeps its settings.
const ProjectFile = ".ax/config.yaml"

const trustVersion = 1

// ProjectFiles are the files of a project's settings. The later wins.
var ProjectFiles = []string{MCPFile, ProjectFile}

// A Project is one file of settings that came with a repository.
type Project struct {
	// Dir is the project's folder on this machine. It is empty for a crew
	// task's copy, which can never be trusted.
	Dir string
	// Remarks name the parts of the file that were left out, and why.
	Remarks  []string
	file     string
	settings Config
	digest   [sha256.Size]byte
}

// LoadProject reads one of ProjectFiles from fsys, which shows dir. The error
// for a project without it is [fs.ErrNotExist].
func LoadProject(fsys fs.FS, dir, file string) (Project, error) {
	text, err := tool.LoadText(fsys, file, maxSize)
	if err != nil {
		return Project{}, err
	}
	p := Project{Dir: dir, file: file, digest: sha256.Sum256([]byte(text))}
	if file == MCPFile {
		err = p.decodeMCP(text)
	} else {
		err = decode(p.Path(), []byte(text), &p.settings)
	}
	return p, err
}

// Path is where the file is.
func (p Project) Path() string { return filepath.Join(p.Dir, p.file) }

// With adds a project's settings to c. Until the user trusts them they can only
// tighten; ignored says that some were left out for that reason. No project sets Crew.
func (c Config) With(p Project) (merged Config, ignored bool) {
	s := p.settings
	if !c.trusts(p) {
		c.Limits = append(slices.Clip(c.Limits), s.Permissions)
		c.Subagents = c.Subagents.Within(s.Subagents)
		c.Tools.Concurrency = c.Tools.Concurrency.within(s.Tools.Concurrency)
		c.UntrustedServers, c.Skills.Enable = union(c.UntrustedServers, s.MCPServers), union(c.Skills.Enable, nil)
		for name, on := range s.Skills.Enable {
			if !on {
				c.Skills.Enable[name] = false
			}
		}
		return c, s.Permissions.Allows() || s.Model != Model{} || s.Web != Web{} || len(s.Providers)+len(s.Agents)+len(s.MCPServers) > 0 ||
			*cmp.Or(s.Subagents.Depth, new(0)) > c.Subagents.MaxDepth()
	}
	c.Model.ModelRef = ModelRef{cmp.Or(s.Model.Provider, c.Model.Provider), cmp.Or(s.Model.Name, c.Model.Name)}
	c.Model.Effort, c.Model.Fallback = cmp.Or(s.Model.Effort, c.Model.Effort), cmp.Or(s.Model.Fallback, c.Model.Fallback)
	c.Providers, c.Agents = union(c.Providers, s.Providers), union(c.Agents, s.Agents)
	c.MCPServers, c.Skills.Enable = union(c.MCPServers, s.MCPServers), union(c.Skills.Enable, s.Skills.Enable)
	c.ServerDirs = union(c.ServerDirs, nil)
	for name := range s.MCPServers {
		c.ServerDirs[name] = p.Dir
	}
	c.Permissions = c.Permissions.With(s.Permissions)
	c.Subagents = Subagents{cmp.Or(s.Subagents.Depth, c.Subagents.Depth), cmp.Or(s.Subagents.Concurrency, c.Subagents.Concurrency)}
	c.Tools, c.Web = cmp.Or(s.Tools, c.Tools), cmp.Or(s.Web, c.Web)
	return c, false
}

func union[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// trust records that the user has read one project's settings.
type trust struct {
	Version int    `json:"version"`
	Dir     string `json:"dir"`
	SHA256  string `json:"sha256"`
}

func (p Project) trust() trust { return trust{trustVersion, p.Dir, fmt.Sprintf("%x", p.digest)} }

func (c Config) trustFile(p Project) string {
	return filepath.Join(c.Home, "trust", fmt.Sprintf("%x.json", sha256.Sum256([]byte(p.Path()))))
}

func (c Config) trusts(p Project) bool {
	var t trust
	data, err := os.ReadFile(c.trustFile(p))
	return p.Dir != "" && err == nil && json.Unmarshal(data, &t) == nil && t == p.trust()
}

// Trust lets p's settings loosen the user's, until they change.
func (c Config) Trust(p Project) error {
	data, err := json.Marshal(p.trust())
	if err != nil {
		return err
	}
	file := c.trustFile(p)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// Distrust undoes Trust.
func (c Config) Distrust(p Project) error {
	if err := os.Remove(c.trustFile(p)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
