package agent

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// callName is unique in a session: the place of a reply in the log, and of the call in the reply.
func callName(checkpoint, index int) string { return fmt.Sprintf("%d.%d", checkpoint, index) }

// storedTitle names a call without its tool, which may be gone: by what it acts on, or else by all its arguments.
func storedTitle(c call) string {
	var p struct{ Command, Pattern, Path, URL, Query, Question, Prompt string }
	_ = json.Unmarshal(c.input(), &p) // a field of another type stays empty
	return tool.Line(c.Name + " " + cmp.Or(p.Command, p.Pattern, p.Path, p.URL, p.Query, p.Question, p.Prompt, c.Arguments))
}

// Replay tells a stored conversation again, with the call IDs that it first had.
func Replay(store session.Store, id string, update func(acp.Update)) error {
	checkpoint, round := 0, 0
	key := func(index int) string { return id + "." + callName(round, index) }
	_, err := store.Read(id, func(r session.Record) {
		checkpoint++
		switch {
		case r.Goal != nil:
			update(acp.Update{Kind: acp.UserMessageChunk, Text: r.Goal.Text})
		case r.Steer != nil:
			update(acp.Update{Kind: acp.UserMessageChunk, Text: r.Steer.Text})
		case r.Reply != nil:
			round = checkpoint
			if text := r.Reply.Message.Text; text != "" {
				update(acp.Update{Kind: acp.AgentMessageChunk, Text: text})
			}
			for i, wish := range r.Reply.Message.Calls {
				c := call{Call: wish}
				update(acp.Update{Kind: acp.ToolCallBegun, Call: acp.ToolCall{
					ID: key(i), Name: c.Name, Title: storedTitle(c), Kind: acp.Other, Status: acp.Pending, Input: c.input(),
				}})
			}
		case r.Result != nil:
			update(ended(key(r.Result.Call), r.Result.Text, r.Result.Failed))
		}
	})
	return err
}
