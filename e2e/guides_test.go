//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// guideModel does what the guides ask of their agents.
func guideModel(r modeltest.Request) modeltest.Reply {
	switch asked := r.Last(); {
	case r.Messages[len(r.Messages)-1].Role == "tool":
		return modeltest.Say("Done.")
	case strings.HasPrefix(asked, "Split this"):
		return modeltest.Shell(`echo 'parts=["Change api.sh", "Change cli.sh", "Change web.sh"]' >> "$AX_OUTPUT"`)
	case strings.Contains(asked, "Add a README"):
		return modeltest.Write("README.md", "Run `sh greet.sh NAME`.\n")
	default:
		return modeltest.Write(regexp.MustCompile(`\w+\.sh`).FindString(asked), "echo \"Hello, $1\"\n")
	}
}

// A guide's blocks are marked as those of the start page, but name no machine.
func TestTheGuidesDoWhatTheySay(t *testing.T) {
	t.Parallel()
	for _, guide := range []string{"task", "review", "split", "ci"} {
		t.Run(guide, func(t *testing.T) {
			crew, _, _ := agentCrew(t, guideModel)
			crew.Write(".gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n")
			project := filepath.Join(crew.Home, "greeter")
			crewtest.Must(t, os.Mkdir(project, 0o700))
			r := &reader{T: t, machines: map[string]*crewtest.Machine{"": crew.In(project)}}
			r.followPage("docs/guides/" + guide + ".md")
		})
	}
}
