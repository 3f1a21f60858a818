package acp

import "cmp"

// maxConversation is the size, in bytes, past which a [Conversation] forgets the oldest of what its agent said and saw.
const maxConversation = 16 << 20

// Conversation gathers an agent's updates into what a model needs in order to go on: whole messages,
// and each call once, as a [ToolCallBegun] with its last status and its output. The zero value is empty.
type Conversation struct {
	entries []Update
	// said has the pieces of the agent's latest message, and calls the place of each call among entries.
	said  []byte
	calls map[string]int
	// bytes counts the text that could be forgotten. The entries before kept have been.
	bytes, kept int
}

// Add takes the next update. It passes over thoughts, notices and subagents.
func (c *Conversation) Add(u Update) {
	if u.Subagent != "" {
		return
	}
	switch u.Kind {
	case AgentMessageChunk:
		c.said = append(c.said, u.Text...)
	case UserMessageChunk:
		c.endMessage()
		c.entries = append(c.entries, u)
	case ToolCallBegun, ToolCallUpdated:
		c.endMessage()
		c.addCall(u.Call)
	default:
	}
	for ; c.bytes > maxConversation && c.kept < len(c.entries); c.kept++ {
		if old := &c.entries[c.kept]; old.Kind != UserMessageChunk {
			c.bytes -= sizeOf(*old)
			old.Text, old.Call.Input, old.Call.Output = "", nil, "[Left out: it is too far back.]"
		}
	}
}

func sizeOf(u Update) int { return len(u.Text) + len(u.Call.Input) + len(u.Call.Output) }

func (c *Conversation) endMessage() {
	if len(c.said) > 0 {
		c.entries, c.bytes = append(c.entries, Update{Kind: AgentMessageChunk, Text: string(c.said)}), c.bytes+len(c.said)
		c.said = nil
	}
}

func (c *Conversation) addCall(news ToolCall) {
	i, known := c.calls[news.ID]
	if !known || c.entries[i].Call.Status.Ended() && news.Status == Pending { // an outside agent may use an ID again
		if c.calls == nil {
			c.calls = map[string]int{}
		}
		i, c.calls[news.ID] = len(c.entries), len(c.entries)
		c.entries = append(c.entries, Update{Kind: ToolCallBegun})
	}
	entry := &c.entries[i]
	c.bytes -= sizeOf(*entry)
	entry.Call = news.After(entry.Call)
	entry.Call.Diffs = nil // they are for people
	c.bytes += sizeOf(*entry)
}

// Entries returns all so far, oldest first.
func (c *Conversation) Entries() []Update {
	c.endMessage()
	return c.entries
}

// After returns the call with what it leaves out taken from an earlier account of it.
func (c ToolCall) After(earlier ToolCall) ToolCall {
	c.Name, c.Title, c.Kind = cmp.Or(c.Name, earlier.Name), cmp.Or(c.Title, earlier.Title), cmp.Or(c.Kind, earlier.Kind)
	c.Status, c.Output = cmp.Or(c.Status, earlier.Status), cmp.Or(c.Output, earlier.Output)
	if c.Input == nil {
		c.Input = earlier.Input
	}
	return c
}

// Ended reports whether a call has its result.
func (s Status) Ended() bool { return s == Completed || s == Failed }
