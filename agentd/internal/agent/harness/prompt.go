package harness

import (
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

//go:embed system.md
var system string

const planning = "\nThe user wants a plan first. You can read and search, but neither change files nor run commands. " +
	"Answer with the steps that you would take, the files that each changes, and how you would check the result.\n"

// Confinement is what the model is told of the sandbox that its commands run in.
type Confinement struct {
	// None says that there is no sandbox.
	None bool
	// Image names the one that it is made from, if any.
	Image string
	// Hosts can be reached. With AskForHosts, others can once that is approved.
	Hosts       []string
	AskForHosts bool
	// ReadOnly lists the paths in the workspace that commands cannot change.
	ReadOnly []string
}

func (c Confinement) String() string {
	if c.None {
		return "none. Commands have all the rights of the account that runs them, so take care."
	}
	text := "commands can change only the workspace, and a home and temporary folder that are thrown away."
	if len(c.ReadOnly) > 0 {
		text += " They cannot change " + strings.Join(c.ReadOnly, ", ") + "."
	}
	if c.Image != "" {
		text += " The system is the image " + c.Image + "."
	}
	switch {
	case len(c.Hosts) > 0:
		text += " They reach these hosts, by a proxy that is set up: " + strings.Join(c.Hosts, ", ") + "."
	case !c.AskForHosts:
		text += " They have no network."
	}
	if c.AskForHosts {
		text += " A connection to a new host may wait for approval, or be refused."
	}
	return text
}

// systemPrompt stays the same all day, so that a provider's cache outlasts a restart. Instructions get an eighth of the window.
func (o Options) systemPrompt(instructions []instruction, workspace string, window int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nDate: %s\nWorkspace: %s\nSystem: %s/%s\nSandbox: %s\n",
		system, time.Now().Format("Monday, 2 January 2006"), workspace, runtime.GOOS, runtime.GOARCH, o.Confinement)
	if o.Planning {
		b.WriteString(planning)
	}
	room := window / 8 * model.BytesPerToken
	for i, in := range instructions {
		if share := room / (len(instructions) - i); len(in.text) > share {
			in.text = tool.Head(in.text, share) + "\n[Cut short; read the file for the rest.]"
		}
		room = max(room-len(in.text), 0)
		fmt.Fprintf(&b, "\n<instructions from=%q>\n%s\n</instructions>\n", in.from, in.text)
	}
	return b.String()
}
