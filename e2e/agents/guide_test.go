//go:build linux && long

package agents

import (
	"regexp"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// The example's shell blocks are run, its workflow is saved, and a text block has lines that the block before it prints.
func TestTheGuidesExampleDoesWhatItSays(t *testing.T) {
	t.Parallel()
	model, laptop := startModel(t), crewtest.NewMachine(t)
	laptop.Env = append(laptop.Env, model.addresses()...)
	laptop.Write(".gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n")
	scripts := [][]reply{
		nil,
		{call("Read", map[string]string{"file_path": "/workspace/title.txt"}), claude.write("title.txt", "This is the title.")},
		{claude.write("intro.txt", "A demo."), say("Added."), codex.shell("cat intro.txt"), say("Nothing to change.")},
	}
	example, _, _ := strings.Cut(read(t, crewtest.Root, "docs/guides/agents.md"), "\n## The agents")
	printed := ""
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(example, -1) {
		switch language, text := block[1], block[2]; language {
		case "yaml":
			laptop.Write("review.yaml", text)
		case "text":
			crewtest.Contains(t, printed, strings.Split(strings.TrimSpace(text), "\n")...)
		case "sh":
			model.will(scripts[0]...)
			scripts = scripts[1:]
			text = strings.NewReplacer("npm install", ": installed already", "ax auth login", "echo "+key+" | ax auth login").Replace(text)
			shell := laptop.StartShell("", text)
			shell.Expect(0)
			printed = shell.Stdout.String() + shell.Stderr.String()
		}
	}
	request, _ := model.heard()
	crewtest.Contains(t, request, "Review intro.txt", "A demo.")
	crewtest.Contains(t, printed, "Nothing to change.")
}
