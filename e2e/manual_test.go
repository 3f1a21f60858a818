//go:build linux

package e2e_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// page is a Markdown file of the manual.
type page struct {
	name string
	// prose is the text outside the blocks.
	prose  string
	blocks []block
}

type block struct{ language, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func readPage(t *testing.T, name string) page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(crewtest.Root, name))
	crewtest.Must(t, err)
	p := page{name: name, prose: fenced.ReplaceAllString(string(text), "")}
	for _, match := range fenced.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block{match[1], match[2]})
	}
	return p
}

func inRoot(t *testing.T, pattern string) []string {
	t.Helper()
	names, _ := fs.Glob(os.DirFS(crewtest.Root), pattern)
	if len(names) == 0 {
		t.Fatalf("no file is named %s", pattern)
	}
	return names
}

func manual(t *testing.T) (pages []page) {
	t.Helper()
	for _, name := range slices.Concat(inRoot(t, "*.md"), inRoot(t, "docs/*.md"), inRoot(t, "docs/guides/*.md")) {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// anchors names the page's headings as GitHub does.
func (p page) anchors() (names []string) {
	for _, heading := range captures(`(?m)^#+ (.*)`, p.prose) {
		names = append(names, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	readme := readPage(t, "README.md")
	for _, p := range manual(t) {
		if path.Dir(p.name) == "docs" && !strings.Contains(readme.prose, "]("+p.name+")") {
			t.Errorf("the README has no link to %s", p.name)
		}
		for _, link := range captures(`\]\(([^):]+)\)`, p.prose) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			if _, err := os.Stat(filepath.Join(crewtest.Root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, link)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, which is no heading", p.name, link)
			}
		}
	}
}

func TestTheManualsFilesAreAccepted(t *testing.T) {
	t.Parallel()
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if slices.Contains([]string{"yaml", "json", "markdown"}, b.language) {
				t.Run(p.name, func(t *testing.T) { checkFile(t, b) })
			}
		}
	}
	crewtest.NewMachine(t).In(crewtest.Root).Run("axcrew", append([]string{"validate"}, inRoot(t, "docs/examples/*.yaml")...)...)
}

// checkFile gives a block to what would read it.
func checkFile(t *testing.T, b block) {
	m := crewtest.NewMachine(t)
	switch {
	case b.language == "json":
		crewtest.Decode[json.RawMessage](t, b.text)
	case b.language == "markdown":
		m.Write(".ax/skills/release/SKILL.md", b.text)
		crewtest.Contains(t, m.Run("ax", "skills"), captures(`description: (.{20})`, b.text)[0])
	case strings.Contains(b.text, "apiVersion:"):
		m.Run("axcrew", "validate", m.Write("example.yaml", b.text))
	case strings.HasPrefix(b.text, "- name:"):
		m.Run("axcrew", "validate", m.Write("example.yaml", crewtest.Workflow(b.text)))
	case strings.HasPrefix(b.text, "params:"):
		spec := "  " + strings.ReplaceAll(b.text, "\n", "\n  ")
		m.Run("axcrew", "validate", m.Write("example.yaml", crewtest.Workflow("- {name: a, run: a}")+spec))
	case strings.HasPrefix(b.text, "- uses:"):
		checkActionInputs(t, b.text)
	default:
		m.Write(".ax/config.yaml", strings.ReplaceAll(b.text, "DIGEST", strings.Repeat("0", 64)))
		m.Run("ax", "auth", "status")
	}
}

func checkActionInputs(t *testing.T, text string) {
	var action struct{ Inputs map[string]any }
	definition, err := os.ReadFile(filepath.Join(crewtest.Root, "deploy/github-action/action.yml"))
	crewtest.Must(t, err)
	crewtest.Must(t, yaml.Unmarshal(definition, &action))
	var steps []struct{ With map[string]string }
	crewtest.Must(t, yaml.Unmarshal([]byte(text), &steps))
	for input := range steps[len(steps)-1].With {
		if action.Inputs[input] == nil {
			t.Errorf("the action has no input %q", input)
		}
	}
}

func TestEveryExampleIsRunByATest(t *testing.T) {
	t.Parallel()
	var tests strings.Builder
	for _, name := range inRoot(t, "e2e/*_test.go") {
		text, err := os.ReadFile(filepath.Join(crewtest.Root, name))
		crewtest.Must(t, err)
		tests.Write(text)
	}
	for _, example := range inRoot(t, "docs/examples/*") {
		if !strings.Contains(tests.String(), example+`"`) {
			t.Errorf("no test names %s", example)
		}
	}
}
