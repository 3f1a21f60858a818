//go:build linux

package e2e_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// help is what a command's --help says.
type help struct {
	examples string
	flags    []string
	commands []string
}

// helps is keyed by whole commands, such as "ax crew pair".
type helps map[string]help

func (all helps) read(m *crewtest.Machine, command ...string) {
	var h help
	for section := range strings.SplitSeq(m.Run(command[0], slices.Concat(command[1:], []string{"--help"})...), "\n\n") {
		switch title, body, _ := strings.Cut(section, ":\n"); {
		case title == "Examples":
			h.examples = body
		case strings.HasSuffix(title, "Flags"):
			h.flags = slices.Concat(h.flags, captures(`(?m)^  (-\w),`, body), captures(`(?m)^  (?:-\w,|   ) (--[\w-]+)`, body))
		case h.examples != "" && h.flags == nil:
			h.commands = append(h.commands, captures(`(?m)^  (\S+)`, body)...)
		}
	}
	all[strings.Join(command, " ")] = h
	for _, name := range h.commands {
		all.read(m, slices.Concat(command, []string{name})...)
	}
}

// check fails the test if the words call either program with a command or a flag that it does not have.
func (all helps) check(t *testing.T, where string, words []string) {
	t.Helper()
	if len(words) > 2 && words[0] == "go" && words[1] == "run" {
		words = slices.Concat([]string{path.Base(words[2])}, words[3:])
	}
	if len(words) > 3 && (words[0] == "sudo" && words[1] == "-u" || words[0] == "docker" && words[1] == "exec") {
		words = words[3:]
	}
	if len(words) == 0 || words[0] != "ax" && words[0] != "axcrew" {
		return
	}
	command, rest := words[0], words[1:]
	for ; len(rest) > 0 && all[command].commands != nil && !strings.HasPrefix(rest[0], "-"); rest = rest[1:] {
		if !slices.Contains(all[command].commands, rest[0]) {
			t.Errorf("%s: `%s` has no command %q", where, command, rest[0])
			return
		}
		command += " " + rest[0]
	}
	for _, word := range rest {
		if word == "--" {
			break
		}
		if flag, _, _ := strings.Cut(word, "="); len(flag) > 1 && flag[0] == '-' && !slices.Contains(all[command].flags, flag) {
			t.Errorf("%s: `%s` has no flag %s", where, command, flag)
		}
	}
}

func (all helps) checkScript(t *testing.T, where, script string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), where)
	crewtest.Must(t, err)
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, word := range call.Args {
				words = append(words, script[word.Pos().Offset():word.End().Offset()])
			}
			all.check(t, where, words)
		}
	}
}

func TestHelpAndManualNameRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	m, all := crewtest.NewMachine(t), helps{}
	all.read(m, "axcrew")
	all.read(m, "ax")
	for command, h := range all {
		if !strings.Contains(h.examples, command) {
			t.Errorf("`%s --help` has no example of it: %q", command, h.examples)
		}
		all.checkScript(t, command+" --help", h.examples)
	}
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if b.language == "sh" {
				all.checkScript(t, p.name, b.text)
			}
		}
		for _, span := range captures("`([^`]+)`", p.prose) {
			all.check(t, p.name, strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(span)))
		}
	}
}

func TestANewcomersMistakeNamesTheNextStep(t *testing.T) {
	t.Parallel()
	m := crewtest.NewMachine(t)
	m.Write("w.yaml", crewtest.Workflow("- {name: a, run: a}"))
	stopped := crewtest.Start(t)
	m.Env = append(m.Env, "CODE="+stopped.Axcrew("invite"))
	stopped.Gateway.Kill()
	for _, mistake := range []struct {
		script string
		code   int
		says   string
	}{
		{"axcrew invte", 2, "`axcrew invite`?"},
		{"ax crew conect", 2, "`ax crew connect`?"},
		{"axcrew notify ad x", 2, "`axcrew notify add`?"},
		{"axcrew frobnicate", 2, "See `axcrew --help`"},
		{"axcrew pair CODE --name a", 2, "`ax crew pair`?"},
		{"ax up --local", 2, "`axcrew up`?"},
		{"ax invite", 2, "`axcrew invite`?"},
		{"axcrew devices", 2, "`axcrew get devices`?"},
		{"axcrew version", 2, "`axcrew --version`?"},
		{"ax 'fix the bug'", 2, "`ax run \"fix the bug\"`?"},
		{"ax run fix the bug", 2, `"the" is one argument too many; put quotes`},
		{"ax crew pair", 2, "an argument is missing. Usage: ax crew pair CODE"},
		{"ax crew pair $CODE", 1, "Check that `axcrew up` is running"},
		{"axcrew login $CODE", 4, "Check that `axcrew up` is running"},
		{"axcrew up --url server:8765", 2, "such as https://"},
		{"axcrew run w.yaml", 4, "add --local"},
		{"axcrew status", 4, "`axcrew invite --role operator`"},
		{"AXCREW_TOKEN=a axcrew status", 4, "Set AXCREW_URL as well"},
		{"axcrew run w.yaml --repo .", 2, "`git init`"},
		{"git init --quiet new; axcrew run w.yaml --repo new", 2, "`git commit`"},
	} {
		m.StartShell("", mistake.script).Expect(mistake.code, mistake.says)
	}
	crewtest.Contains(t, m.Run("ax", "__complete", "crew", "con"), "connect")
}

func TestHelpPutsEveryCommandInAGroup(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"ax", "axcrew"} {
		_, rest, _ := strings.Cut(crewtest.NewMachine(t).Run(program, "--help"), "Additional Commands:")
		ungrouped, _, _ := strings.Cut(rest, "Flags:")
		crewtest.Equal(t, strings.Join(captures(`(?m)^  (\S+)`, ungrouped), " "), "completion help")
	}
}
