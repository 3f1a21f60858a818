package scaffold

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
)

// toolchain is one way to install a project's dependencies and to test it.
type toolchain struct {
	// language has one toolchain in a project: the first whose marker is there.
	language, marker string
	// key has the other files that install reads, as globs.
	key           []string
	hosts         []string
	install, test string
}

var (
	npm      = []string{"registry.npmjs.org"}
	pypi     = []string{"pypi.org", "files.pythonhosted.org"}
	crates   = []string{"index.crates.io", "static.crates.io"}
	packages = []string{"package.json", ".npmrc"}
)

// runner stands for the Python module that runs the project's tests.
const runner = "RUNNER"

var toolchains = []toolchain{
	{"go", "go.mod", []string{"go.sum", "go.work"}, []string{"proxy.golang.org", "sum.golang.org", "storage.googleapis.com"}, "go mod download", "go test ./..."},
	{"rust", "Cargo.lock", []string{"Cargo.toml"}, crates, "cargo fetch --locked", "cargo test --locked --offline"},
	{"rust", "Cargo.toml", nil, crates, "cargo fetch", "cargo test --offline"},
	{"node", "pnpm-lock.yaml", packages, npm, "pnpm install --frozen-lockfile", "pnpm test"},
	{"node", "yarn.lock", packages, []string{"registry.yarnpkg.com", "registry.npmjs.org"}, "yarn install --frozen-lockfile", "yarn test"},
	{"node", "bun.lock", packages, npm, "bun install --frozen-lockfile", "bun run test"},
	{"node", "package-lock.json", packages, npm, "npm ci", "npm test"},
	{"node", "package.json", []string{".npmrc"}, npm, "npm install --no-package-lock", "npm test"},
	{"python", "uv.lock", []string{"pyproject.toml"}, pypi, "uv sync --frozen", "uv run --no-sync python -m " + runner},
	{"python", "poetry.lock", []string{"pyproject.toml"}, pypi, "poetry install", "poetry run python -m " + runner},
	{"python", "requirements.txt", []string{"requirements*.txt"}, pypi,
		`python3 -m venv ~/venv; for file in requirements*.txt; do ~/venv/bin/pip install -r "$file"; done`, "~/venv/bin/python -m " + runner},
	{"python", "pyproject.toml", nil, pypi, "python3 -m venv ~/venv; ~/venv/bin/pip install -e . pytest", "~/venv/bin/python -m pytest"},
	{"java", "pom.xml", []string{"*/pom.xml"}, []string{"repo.maven.apache.org"},
		"mvn -B test -Dmaven.test.failure.ignore clean", "mvn -B --offline test"}, // only a run of the tests fetches all that they need
	{"ruby", "Gemfile.lock", []string{"Gemfile"}, []string{"rubygems.org", "index.rubygems.org"},
		"bundle config set --global path ~/bundle; bundle install", "bundle exec rake"},
}

// toolchainsOf returns those that a project uses, fitted to its files.
func toolchainsOf(project fs.FS) (found []toolchain) {
	for _, t := range toolchains {
		if !has(project, t.marker) || slices.ContainsFunc(found, func(f toolchain) bool { return f.language == t.language }) {
			continue
		}
		t.key = slices.DeleteFunc(append([]string{t.marker}, t.key...), func(glob string) bool { return !has(project, glob) })
		module := "unittest"
		if mentions(project, t.key, "pytest") {
			module = "pytest"
		}
		t.test = strings.ReplaceAll(t.test, runner, module)
		if t.language == "node" && !hasTestScript(project) {
			t.test = ""
		}
		found = append(found, t)
	}
	return found
}

func has(project fs.FS, glob string) bool {
	names, _ := fs.Glob(project, glob)
	return len(names) > 0
}

func mentions(project fs.FS, globs []string, word string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		names, _ := fs.Glob(project, glob)
		return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(read(project, name), []byte(word)) })
	})
}

// read returns nothing for a file that is not there.
func read(project fs.FS, name string) []byte {
	data, _ := fs.ReadFile(project, name)
	return bytes.TrimPrefix(data, []byte("\uFEFF"))
}

// hasTestScript does not count the one that `npm init` writes, which only fails.
func hasTestScript(project fs.FS) bool {
	var manifest struct{ Scripts struct{ Test string } }
	_ = json.Unmarshal(read(project, "package.json"), &manifest) // npm will say what is wrong with it.
	return manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
}
