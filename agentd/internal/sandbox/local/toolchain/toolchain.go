// Package toolchain finds the programs that the user has installed outside the
// system's folders, and the caches of their package managers.
package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Set is what a sandbox needs for the user's toolchains to work. Its paths are free of links.
type Set struct {
	// Folders are to be readable. None lies under another.
	Folders []string
	// Credentials are the files in Folders that are not.
	Credentials []string
	// Hooks are the scripts in Folders that fail a command, after it has done its work, because they cannot write there.
	Hooks []string
	// Env holds the variables by which managers find their folders from another home.
	Env []string
	// Path lists the folders of programs.
	Path []string
}

// managers lists where version managers keep toolchains: in the folder that
// the variable names, or else at the path under the user's home.
var managers = []struct{ variable, path string }{
	{"RUSTUP_HOME", ".rustup"},
	{"PYENV_ROOT", ".pyenv"},
	{"RBENV_ROOT", ".rbenv"},
	{"GOENV_ROOT", ".goenv"},
	{"NODENV_ROOT", ".nodenv"},
	{"NVM_DIR", ".nvm"},
	{"VOLTA_HOME", ".volta"},
	{"FNM_DIR", ".local/share/fnm"},
	{"ASDF_DATA_DIR", ".asdf"},
	{"MISE_DATA_DIR", ".local/share/mise"},
	{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"},
	{"JAVA_HOME", ".sdkman/candidates/java/current"},
	{"", ".sdkman/candidates"},
	{"", ".local/share/uv/tools"},
	{"", ".local/share/pipx/venvs"},
	{"", ".local/pipx/venvs"},
	{"", ".local/lib"},
}

// landmarks tell a toolchain's own folder, which its bin needs, from a project that merely has a bin.
var landmarks = []string{
	"pkg/tool", "lib/node_modules", "lib/rustlib", "lib/jvm.cfg", "pyvenv.cfg", "conda-meta", "Cellar",
	"bin/m2.conf", "bin/gradle.bat", "bin/sbt-launch.jar", "lib/ant.jar", "lib/kotlin-compiler.jar", "lib/ruby", "lib/clang", "doc/cmake",
}

// credentials are where tools keep tokens, relative to a toolchain's folder.
var credentials = []string{
	".npmrc", "etc/npmrc", ".condarc", "condarc", "pip.conf", ".netrc", ".env", "credentials", "credentials.toml", "vars",
}

// hooks make new shims after each install, and are relative to a manager's folder.
var hooks = []string{"pyenv.d/exec/pip-rehash.bash", "rbenv.d/exec/gem-rehash.bash"}

// Find searches PATH and the usual places. It leaves out what lies under
// system, which is visible anyway, and under hidden.
func Find(system, hidden []string) Set {
	var set Set
	home := resolve(os.Getenv("HOME"))
	// No PATH entry or variable is a reason to show one of these, or a folder that holds one.
	neverWhole := []string{"/tmp", "/var/tmp", "/run", filepath.Join(home, ".local/share"), filepath.Join(home, ".config"), filepath.Join(home, ".cargo")}
	add := func(dir string) bool {
		tooWide := slices.ContainsFunc(neverWhole, func(path string) bool { return Within(path, dir) })
		if dir == "" || tooWide || Within(dir, hidden...) {
			return false
		}
		set.Folders = append(set.Folders, dir)
		return true
	}
	for _, m := range managers {
		if dir := locate(m.variable, m.path); add(dir) && m.variable != "" {
			set.Env = append(set.Env, m.variable+"="+dir)
		}
	}
	// prefixes has the parent of each bin, and of the bin that a linked program really lies in.
	prefixes := map[string]bool{}
	for _, entry := range filepath.SplitList(os.Getenv("PATH") + ":/usr/local/bin:/usr/bin:/bin") {
		dir := resolve(entry)
		if slices.Contains(set.Path, dir) || !add(dir) {
			continue
		}
		set.Path = append(set.Path, dir)
		prefixes[filepath.Dir(dir)] = true
		for _, program := range []string{"go", "node", "python3", "java", "mvn", "gradle", "ruby", "cmake"} {
			if path := resolve(filepath.Join(dir, program)); path != "" {
				prefixes[filepath.Dir(filepath.Dir(path))] = true
			}
		}
	}
	for prefix := range prefixes {
		if len(present(prefix, landmarks)) > 0 {
			add(prefix)
		}
	}

	slices.Sort(set.Folders)
	all := slices.Compact(set.Folders)
	set.Folders = nil
	for _, dir := range all {
		set.Credentials = append(set.Credentials, present(dir, credentials)...)
		set.Hooks = append(set.Hooks, present(dir, hooks)...)
		if !Within(dir, system...) && !Within(dir, set.Folders...) {
			set.Folders = append(set.Folders, dir)
		}
	}
	return set
}

// Within says whether path is, or lies under, one of dirs. All must be clean.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, ok := strings.CutPrefix(path, dir)
		return ok && (rest == "" || os.IsPathSeparator(rest[0]) || dir == "/")
	})
}

// present returns the paths of those names that exist in dir, and are not links.
func present(dir string, names []string) (paths []string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil && resolve(path) == path {
			paths = append(paths, path)
		}
	}
	return paths
}

func locate(variable, underHome string) string {
	if dir := os.Getenv(variable); dir != "" {
		return resolve(dir)
	}
	return resolve(filepath.Join(os.Getenv("HOME"), underHome))
}

// resolve returns an absolute path without its links, or "" if it leads nowhere.
func resolve(path string) string {
	// Most lead nowhere, which takes one call to learn, and not one for each folder on the way.
	if _, err := os.Lstat(path); err != nil || !filepath.IsAbs(path) {
		return ""
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}
