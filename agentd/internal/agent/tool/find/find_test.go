package find

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

func workspace(t testing.TB, dir string, files map[string]string) tool.Workspace {
	fsys := hostfs.New(dir, nil, nil)
	t.Cleanup(func() { _ = fsys.Close() })
	for name, content := range files {
		if err := fsys.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return tool.Workspace{FS: fsys, Root: "/workspace"}
}

func use(t testing.TB, with tool.Tool, arguments string) string {
	plan, err := with.Plan(arguments)
	if err != nil {
		return err.Error()
	}
	result, err := plan.Run(t.Context(), tool.Env{Hidden: func(string) bool { return false }})
	if err != nil {
		t.Fatal(err)
	}
	return result.Text
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	files := map[string]string{
		".gitignore":     "\uFEFF*.log\r\n!keep.log\r\n/top\r\nbuild/\r\ndoc/**\r\n!doc/in\r\n# c\r\n{a,b}\r\n\\#x\r\nspace  \r\n**/gen/*.go\r\n[!m]z\r\n",
		"sub/.gitignore": "!*.log\n/local\n",
	}
	for name := range strings.FieldsSeq("a.log keep.log sub/b.log top sub/top build/x sub/build doc/in doc/out a {a,b} #x space x/gen/a.go x/gen/y/a.go sub/local sub/d/local mz nz .hidden") {
		files[name] = ""
	}
	dir := t.TempDir()
	got := strings.Fields(use(t, Tools(workspace(t, dir, files))[0], `{"pattern":"*"}`))
	_ = exec.Command("git", "init", "-q", dir).Run()
	out, err := exec.Command("git", "-C", dir, "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard").Output()
	if slices.Sort(got); err != nil || !slices.Equal(got, strings.Fields(string(out))) {
		t.Errorf("got %q\ngit has %q, %v", got, out, err)
	}
}

func TestSearch(t *testing.T) {
	tools := Tools(workspace(t, t.TempDir(), map[string]string{
		"a.go": "\uFEFFone\r\ntwo\r\nthree\r\nfour\r\nfive", "d/b.txt": "f(One)\n", "bin": "one\x00", "d/skip.log": "one", ".gitignore": "*.log",
		"long": strings.Repeat("x", 999) + "needle" + strings.Repeat("x", 999),
	}))
	for arguments, want := range map[string]string{
		`{"pattern":"^one$"}`:                                    "a.go:1:one",
		`{"pattern":"one","ignore_case":true,"path":"d"}`:        "d/b.txt:1:f(One)",
		`{"pattern":"(?i)one","files_only":true}`:                "a.go\nd/b.txt",
		`{"pattern":"f(","literal":true,"include":"*.{txt,md}"}`: "d/b.txt:1:f(One)",
		`{"pattern":"two|four","context":1}`:                     "a.go-1-one\na.go:2:two\na.go-3-three\na.go:4:four\na.go-5-five",
		`{"pattern":"^f","path":"a.go","max_results":1}`:         "a.go:4:four\n[Stopped at 1; narrow the search, or raise max_results.]",
		`{"pattern":"needle"}`:                                   "long:1:…" + strings.Repeat("x", 100) + "needle" + strings.Repeat("x", 191) + "…",
		`{"pattern":"six"}`:                                      "No matches.",
	} {
		if got := use(t, tools[1], arguments); got != want {
			t.Errorf("%s: got %q", arguments, got)
		}
	}
}

func TestCluesNeverHideAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int, from ...string) (s string) {
		for range 1 + random.IntN(n) {
			s += from[random.IntN(len(from))]
		}
		return s
	}
	for range 5000 {
		pattern := pick(6, "a", "z", "Z", "k", "s", "é", "|", "(az|Za)", "(?i)", "(?-i)", "z?", "a+", "k{0,2}", ".", "^", "$", "[aA]", "[a-z]{2}", "[^a]{4,}", "([k-z]é){2}", "[@-Z]{4}", "[aé]+", `\x{FFFD}`)
		m, err := newMatcher(pattern, false, false)
		if err != nil {
			t.Fatal(err)
		}
		text := []byte(pick(60, "a", "A", "z", "Z", "k", "S", "\u212A", "\u017F", "é", "É", "@", "\xff", "\n"))
		var got, want []string
		for start, end := range m.lines(text, new([]byte)) {
			got = append(got, string(text[start:end]))
		}
		for line := range strings.Lines(string(text)) {
			if m.re.MatchString(strings.TrimSuffix(line, "\n")) {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q with clues %q: got %q, want %q", pattern, m.clues, got, want)
		}
	}
}
