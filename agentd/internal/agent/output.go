package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// noteRoom is kept for a note on how to read on.
const noteRoom = 100

// present makes output fit to be shown: masked, valid text, and no longer than the call has room for.
func (a *Agent) present(c *call, text string) (string, error) {
	text = a.readable(text)
	if c.plan.Kind == acp.Execute && strings.ContainsAny(text, "\x1b\r") {
		text = a.Mask.Apply(tool.OnScreen(text))
	}
	if text == "" {
		return "(no output)", nil
	}
	if len(text) <= c.room {
		return text, nil
	}
	if err := a.session.SaveOutput(c.name, text); err != nil {
		return "", err
	}
	head, tail := tool.Ends(text, c.room-noteRoom)
	return fmt.Sprintf("%s\n[%d bytes left out; read on with tool_output {\"id\":%q,\"offset\":%d}]\n%s",
		head, len(text)-len(head)-len(tail), c.name, len(head), tail), nil
}

func (a *Agent) readable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(a.Mask.Apply(text), "\x00", "\xff"), "\uFFFD")
}

// coloured returns a command's output for people, or "" if they are to see what the model does:
// it has no colours, is too long, or has a secret that colours hide from the mask.
func (a *Agent) coloured(c *call, output string) string {
	if c.plan.Kind != acp.Execute || len(output) > c.room || !strings.Contains(output, "\x1b") {
		return ""
	}
	output = a.readable(output)
	for _, plain := range []string{ansi.Strip(output), tool.OnScreen(output)} {
		if a.Mask.Apply(plain) != plain {
			return ""
		}
	}
	return output
}

func (a *Agent) outputTool() tool.Tool {
	type params struct {
		ID     string `json:"id"`
		Offset uint32 `json:"offset,omitempty" jsonschema:"In bytes"`
	}
	return tool.New("tool_output", "Read on in a result that was clipped.", func(p params) (tool.Plan, error) {
		run := func(_ context.Context, env tool.Env) (tool.Result, error) {
			text, err := a.session.Output(p.ID)
			if err != nil {
				return tool.Result{}, err
			}
			start := len(tool.Head(text, int(p.Offset)))
			page := tool.Head(text[start:], env.Room-noteRoom)
			if end := start + len(page); end < len(text) {
				page += fmt.Sprintf("\n[%d more bytes from offset %d]", len(text)-end, end)
			}
			return tool.Result{Text: page}, nil
		}
		return tool.Plan{Title: "Read more output", Kind: acp.Read, Effects: tool.Effects{Scope: tool.Listed}, Repeatable: true, Run: run}, nil
	})
}
