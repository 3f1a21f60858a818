package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// noteRoom is kept for a note on how to read on.
const noteRoom = 100

// present makes output fit to be shown: masked, valid text, and no longer than the call has room for.
func (a *Agent) present(c *call, text string) (string, error) {
	text = strings.ToValidUTF8(strings.ReplaceAll(a.Mask.Apply(text), "\x00", "\xff"), "\uFFFD")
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
