package agent

import (
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// callName is unique in a session: the place of a reply in the log, and of the call in the reply.
func callName(checkpoint, index int) string { return fmt.Sprintf("%d.%d", checkpoint, index) }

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
					ID: key(i), Name: c.Name, Title: tool.Line(c.Name + " " + c.Arguments), Kind: acp.Other, Status: acp.Pending, Input: c.input(),
				}})
			}
		case r.Result != nil:
			update(ended(key(r.Result.Call), r.Result.Text, r.Result.Failed))
		}
	})
	return err
}
