package scaffold

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/axcrew/axcrew/crewd/internal/manifest"
)

// workflowsFor returns both, once they have been found valid. It takes names and contents in turn.
func workflowsFor(t *testing.T, files ...string) string {
	t.Helper()
	project := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		project[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	p, err := Read(project)
	if err != nil {
		return err.Error()
	}
	for text, params := range map[string]map[string]string{p.Do(): {"prompt": "x"}, p.CI(): nil} {
		if _, _, err := manifest.Validate("made.yaml", []byte(text), params); err != nil {
			t.Errorf("%v, in:\n%s", err, text)
		}
	}
	return p.Do() + p.CI() + strings.Join(p.Notes, "\n")
}

func TestEachToolchainIsFoundByItsFile(t *testing.T) {
	for _, c := range toolchains {
		if got := workflowsFor(t, c.marker, ""); !strings.Contains(got, c.install+"\n      key: [\""+c.marker) {
			t.Errorf("%s gives:\n%s", c.marker, got)
		}
	}
}

func TestWorkflowsFitTheProject(t *testing.T) {
	for want, files := range map[string][]string{
		"go test ./...\n        pnpm test\n": {"go.mod", "", "pnpm-lock.yaml", "", "package.json", "\uFEFF" + `{"scripts": {"test": "jest"}}`},
		"No tests were found":                {"package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
		"python -m pytest":                   {"requirements.txt", "", "requirements-dev.txt", "pytest\n"},
		"python -m unittest":                 {"requirements.txt", "flask\n"},
		"make check":                         {"Makefile", "test := 1\r\ncheck: all\r\n"},
		`image: "example.com/dev:1"`:         {".devcontainer/devcontainer.json", "// ours\n{\"image\": \"example.com/dev:1\",}"},
		"names no ready image":               {".devcontainer.json", `{"build": {"dockerfile": "Dockerfile"}}`},
		".devcontainer.json: ":               {".devcontainer.json", "{"},
	} {
		if got := workflowsFor(t, files...); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q:\n%s", files, want, got)
		}
	}
}
