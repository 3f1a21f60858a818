package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// Kind is what a block holds.
type Kind string

// The kinds of block.
const (
	Text    Kind = "text"
	Thought Kind = "thought"
	Call    Kind = "call"
)

// A Block is one part of a model's message. A list of them is stored as
// [model.Message.State], less what the message itself holds.
type Block struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitempty"`
	// Length is how many bytes of the message's text a Text block is.
	Length int        `json:"length,omitempty"`
	Call   model.Call `json:"-"`
	// Signature is whatever the service wants back with the block.
	Signature string `json:"signature,omitempty"`
	// Redacted says that a thought is all in its Signature.
	Redacted bool `json:"redacted,omitempty"`
}

// Blocks returns an assistant's message in the order in which it was written.
func Blocks(m model.Message) (blocks []Block) {
	var layout []Block
	if json.Unmarshal(m.State, &layout) != nil {
		layout = nil // There is none, or the provider spoke another protocol then.
	}
	text, calls := m.Text, m.Calls
	layout = append(layout, Block{Kind: Text, Length: len(text)})
	for range calls {
		layout = append(layout, Block{Kind: Call})
	}
	for _, b := range layout {
		switch {
		case b.Kind == Text:
			n := min(b.Length, len(text))
			if b.Text, text = text[:n], text[n:]; strings.TrimSpace(b.Text) == "" && b.Signature == "" {
				continue
			}
		case b.Kind == Call && len(calls) == 0:
			continue
		case b.Kind == Call:
			b.Call, calls = calls[0], calls[1:]
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// Arguments returns a call's arguments as a JSON object. Services parse those
// of old calls, so a broken one would have them refuse the session for ever.
func Arguments(c model.Call) json.RawMessage {
	if !strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") || !json.Valid([]byte(c.Arguments)) {
		return []byte("{}")
	}
	return []byte(c.Arguments)
}

// CallID returns id, or a stand-in if it is one that only the service that made it would take.
func CallID(id string) string {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if len(id) > 64 || strings.Trim(id, legal) != "" {
		return Digest(id)
	}
	return id
}

// Digest returns nine letters and digits that stand for text.
func Digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:9] }

// CacheKey is the same for all of a conversation's requests, so that a service sends them where their start is cached.
func CacheKey(req model.Request) string { return Digest(req.System + req.Messages[0].Text) }

// DataURL returns an image as a URL.
func DataURL(i model.Image) string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// Alternating encodes messages for a protocol in which the user and the model
// take turns. It calls turn with all that one side says before the other speaks.
func Alternating[Part any](messages []model.Message, encode func(model.Message) []Part, turn func(model.Role, []Part)) {
	var said []Part
	speaker := model.User
	for _, m := range messages {
		parts := encode(m)
		if m.Role == model.ToolResult {
			m.Role = model.User
		}
		if len(parts) > 0 && m.Role != speaker {
			if len(said) > 0 {
				turn(speaker, said)
			}
			speaker, said = m.Role, nil
		}
		said = append(said, parts...)
	}
	turn(speaker, said)
}

// Budget is an effort in tokens of thought, for the models that count it so.
func Budget(effort string) int {
	return map[string]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 24576}[effort]
}
