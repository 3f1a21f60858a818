package config

import (
	"os"
	"path/filepath"
	"strings"
)

// Skills says where the user's skills are, and which are used.
type Skills struct {
	// Paths are folders of skills besides "skills" in AX_HOME. Only the user sets them.
	Paths []string `yaml:"paths"`
	// Enable switches skills by name. One that is not named is on.
	Enable map[string]bool `yaml:"enable"`
}

// SkillFolders returns the folders of the user's skills. The later wins a clash of names.
func (c Config) SkillFolders() (dirs []string) {
	for _, dir := range c.Skills.Paths {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
			dir = filepath.Join(home, dir[1:])
		} else if !filepath.IsAbs(dir) {
			dir = filepath.Join(c.Home, dir)
		}
		dirs = append(dirs, filepath.Clean(dir))
	}
	return append(dirs, filepath.Join(c.Home, "skills"))
}
