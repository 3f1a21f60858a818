// Package scaffold writes a project's first workflows, going by the files at its top.
package scaffold

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/axcrew/axcrew/proto/lazy"
)

// Project is what a repository's files say of how to build and test it.
type Project struct {
	// Notes say what a person has to fill in.
	Notes []string

	image                      string
	install, tests, key, hosts []string
}

var makeTarget = lazy.Regexp(`(?m)^(test|check) *:($|[^=])`)

// Read looks at the files at the top of a repository.
func Read(files fs.FS) (p Project, err error) {
	for _, t := range toolchainsOf(files) {
		p.install, p.key, p.hosts = append(p.install, t.install), append(p.key, t.key...), append(p.hosts, t.hosts...)
		if t.test != "" {
			p.tests = append(p.tests, t.test)
		}
	}
	if target := makeTarget().FindSubmatch(read(files, "Makefile")); target != nil && len(p.tests) == 0 {
		p.tests = []string{"make " + string(target[1])}
	}
	if len(p.tests) == 0 {
		p.Notes = append(p.Notes, "No tests were found, so ci.yaml fails until you put their command in it.")
	}
	return p, p.readDevContainer(files)
}

func (p *Project) readDevContainer(files fs.FS) error {
	names := []string{".devcontainer/devcontainer.json", ".devcontainer.json"}
	i := slices.IndexFunc(names, func(name string) bool { return has(files, name) })
	if i < 0 {
		return nil
	}
	var container struct {
		Image    string
		Features map[string]json.RawMessage
	}
	data, err := hujson.Standardize(read(files, names[i]))
	if err == nil {
		err = json.Unmarshal(data, &container)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", names[i], err)
	case container.Image == "" || strings.Contains(container.Image, "${"):
		p.Notes = append(p.Notes, names[i]+" names no ready image, so tasks use each device's own tools.")
		return nil
	case len(container.Features) > 0:
		p.Notes = append(p.Notes, "The features in "+names[i]+" are not installed. Add what the tests need of them to setup.")
	}
	p.image = container.Image
	return nil
}

// Do returns the workflow for `axcrew do`.
func (p Project) Do() string {
	text := p.head("do", "  params: {prompt: }\n") + "    - name: do\n      prompt: ${{ params.prompt }}\n"
	if len(p.tests) > 0 {
		text += script("check", p.tests)
	}
	return text
}

// CI returns a workflow that runs the tests.
func (p Project) CI() string {
	tests := p.tests
	if len(tests) == 0 {
		tests = []string{"echo 'Put the command that runs the tests in .ax/workflows/ci.yaml.' >&2", "exit 1"}
	}
	return p.head("ci", "") + "    - name: test\n      commit: false\n" + script("run", tests)
}

// head is a workflow up to its first task.
func (p Project) head(name, params string) string {
	var defaults string
	if p.image != "" {
		defaults = "    image: " + strconv.Quote(p.image) + "\n"
	}
	if len(p.install) > 0 {
		defaults += "    setup:\n" + script("run", p.install) + list("key", p.key) + list("egress", p.hosts)
	}
	if defaults != "" {
		defaults = "  defaults:\n" + defaults
	}
	return "apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: " + name + "}\nspec:\n" + params + defaults + "  tasks:\n"
}

func script(field string, lines []string) string {
	return "      " + field + ": |\n        " + strings.Join(lines, "\n        ") + "\n"
}

func list(field string, items []string) string {
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, strconv.Quote(item))
	}
	return "      " + field + ": [" + strings.Join(quoted, ", ") + "]\n"
}
