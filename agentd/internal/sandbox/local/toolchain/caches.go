package toolchain

import (
	"os"
	"path/filepath"
	"slices"
)

// Cache is a folder in which a tool keeps what it has fetched or built.
type Cache struct {
	Path string
	// A tool is led to it by a Variable, or else by a Link under its home.
	Variable, Link string
	// MustWrite says that the tool fails on a cache that it can only read.
	MustWrite bool
}

// Caches returns the user's caches, but for those under hidden.
func Caches(hidden []string) []Cache {
	under := func(dir, name string) string { return resolve(filepath.Join(dir, name)) }
	modules := under(locate("GOPATH", "go"), "pkg/mod")
	if dir := os.Getenv("GOMODCACHE"); dir != "" {
		modules = resolve(dir)
	}
	cargo := locate("CARGO_HOME", ".cargo")
	return slices.DeleteFunc([]Cache{
		{Path: modules, Variable: "GOMODCACHE"},
		{Path: locate("GOCACHE", ".cache/go-build"), Variable: "GOCACHE", MustWrite: true},
		{Path: under(cargo, "registry"), Link: ".cargo/registry"},
		{Path: under(cargo, "git"), Link: ".cargo/git"},
		{Path: under(locate("npm_config_cache", ".npm"), "_cacache"), Link: ".npm/_cacache", MustWrite: true},
		{Path: locate("", ".m2/repository"), Link: ".m2/repository"},
	}, func(c Cache) bool { return c.Path == "" || Within(c.Path, hidden...) })
}
