package session

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto/acp"
	"github.com/axcrew/axcrew/proto/lazy"
)

// Rebuild makes a session of the entries of an [acp.Conversation], which may be any agent's. Its last
// goal counts as completed, so nothing happens until it is told more. Reasoning and pictures are not in it.
func (st Store) Rebuild(id string, h Header, conversation []acp.Update) error {
	h.Version = version
	records, said := []Record{{Header: &h}}, ""
	endReply := func(calls ...model.Call) {
		if len(records) > 1 && (said != "" || len(calls) > 0) {
			records = append(records, Record{Reply: &Reply{Message: model.Message{Role: model.Assistant, Text: said, Calls: calls}}})
		}
		said = ""
	}
	for _, u := range conversation {
		switch {
		case u.Kind == acp.UserMessageChunk:
			endReply()
			records = append(records, Record{Goal: &Prompt{Key: u.Key, Text: u.Text}})
		case u.Kind == acp.AgentMessageChunk:
			said += u.Text
		case len(records) > 1:
			endReply(callOf(u.Call))
			records = append(records, Record{Result: resultOf(u.Call)})
		}
	}
	endReply()
	if len(records) > 1 {
		records = append(records, Record{Status: &Change{To: Completed}})
	}
	for i := range records {
		records[i].Time = time.Now().UTC()
	}
	return st.write(id, records)
}

// toolName is what every service takes as one.
var toolName = lazy.Regexp(`^[\w-]{1,64}$`)

func callOf(c acp.ToolCall) model.Call {
	call := model.Call{ID: rand.Text()[:9], Name: cmp.Or(c.Name, string(c.Kind)), Arguments: "{}"}
	if !toolName().MatchString(call.Name) {
		call.Name = string(acp.Other)
	}
	if bytes.HasPrefix(c.Input, []byte("{")) {
		call.Arguments = string(c.Input)
	}
	return call
}

func resultOf(c acp.ToolCall) *Result {
	if !c.Status.Ended() {
		return &Result{Text: OutcomeUnknown, Failed: true}
	}
	return &Result{Text: cmp.Or(c.Output, "(no output)"), Failed: c.Status == acp.Failed}
}

// maxRetoldOutput is how much of a call's output a transcript has, in characters.
const maxRetoldOutput = 2000

// Transcript retells a conversation as text of about that many bytes, for an agent that cannot be given it as its own.
// What does not fit is left out from the start, and the user's messages only once nothing else is left.
func Transcript(conversation []acp.Update, most int) string {
	parts, size := make([]string, len(conversation)), 0
	for i, u := range conversation {
		switch c := u.Call; u.Kind {
		case acp.UserMessageChunk:
			parts[i] = "[user] " + u.Text
		case acp.AgentMessageChunk:
			parts[i] = "[agent] " + u.Text
		default:
			parts[i] = fmt.Sprintf("[call, %s] %s\n%.*s", c.Status, cmp.Or(c.Title, c.Name), maxRetoldOutput, c.Output)
		}
		size += len(parts[i])
	}
	const gap = "[…]"
	for _, users := range []bool{false, true} {
		for i := 0; i < len(parts) && size > most; i++ {
			if (conversation[i].Kind == acp.UserMessageChunk) == users {
				parts[i], size = gap, size-len(parts[i])
			}
		}
	}
	return strings.Join(slices.CompactFunc(parts, func(a, b string) bool { return a == gap && b == gap }), "\n\n")
}
