package display

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto/acp"
)

// Conversation turns the updates of one agent task into text.
type Conversation struct {
	// Brief leaves out the prompt, thoughts, and what successful tools returned.
	Brief bool

	// speaker is who wrote the last piece of text, and midLine whether that ended without a line feed.
	speaker string
	midLine bool
	titles  map[string]string
}

// Next returns the text that an update adds. It is as untrusted as the update.
func (c *Conversation) Next(update events.AgentUpdate) string {
	var u acp.Update
	if json.Unmarshal(update.RawMessage, &u) != nil {
		return ""
	}
	who := ""
	if u.Subagent != "" {
		who = "(subagent) "
	}
	switch u.Kind {
	case acp.AgentMessageChunk:
		return c.say("agent"+u.Subagent, who, u.Text)
	case acp.UserMessageChunk:
		if !c.Brief { // each is a whole message
			return c.End() + c.say("user"+u.Subagent, who+"> ", u.Text)
		}
		return c.End()
	case acp.AgentThoughtChunk:
		if !c.Brief {
			return c.say("thought"+u.Subagent, who+"(thinking) ", u.Text)
		}
	case acp.Notice:
		return c.End() + who + "! " + u.Text + "\n"
	case acp.ToolCallBegun, acp.ToolCallUpdated:
		return c.call(who, u)
	default:
	}
	return ""
}

// End finishes the line that is being written, if there is one.
func (c *Conversation) End() string {
	midLine := c.midLine
	if c.speaker, c.midLine = "", false; midLine {
		return "\n"
	}
	return ""
}

func (c *Conversation) say(speaker, label, text string) string {
	if text == "" {
		return ""
	}
	if speaker != c.speaker {
		text = c.End() + label + text
	}
	c.speaker, c.midLine = speaker, !strings.HasSuffix(text, "\n")
	return text
}

func (c *Conversation) call(who string, u acp.Update) string {
	call, text := u.Call, ""
	if u.Kind == acp.ToolCallBegun {
		if c.titles == nil {
			c.titles = map[string]string{}
		}
		c.titles[call.ID] = cmp.Or(call.Title, call.Name)
		text = c.End() + who + "→ " + c.titles[call.ID] + "\n"
	}
	switch {
	case call.Status == acp.Failed:
		text += c.End() + who + "✗ " + cmp.Or(c.titles[call.ID], "an earlier call") + "\n"
	case call.Status != acp.Completed:
		return text
	case c.Brief:
		call.Output = ""
	}
	delete(c.titles, call.ID)
	if call.Output != "" {
		text += c.End() + "  │ " + strings.ReplaceAll(strings.TrimRight(call.Output, "\r\n"), "\n", "\n  │ ") + "\n"
	}
	return text
}
