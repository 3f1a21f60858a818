package modeltest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

// A Request is what the agent sent.
type Request struct {
	Model     string    `json:"model"`
	Messages  []Message `json:"messages"`
	Tools     []Tool    `json:"tools"`
	Stream    bool      `json:"stream"`
	MaxTokens int       `json:"max_tokens"`
	Options   struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// Index counts the server's requests, from 0.
	Index  int         `json:"-"`
	Body   []byte      `json:"-"`
	Header http.Header `json:"-"`
	// Context ends when the client goes away.
	Context context.Context `json:"-"`
}

// A Message is one entry of the conversation.
type Message struct {
	Role       string  `json:"role"`
	Content    Content `json:"content"`
	Reasoning  string  `json:"reasoning_content"`
	ToolCallID string  `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

// Content is a message's text, and the URLs of its images.
type Content struct {
	Text   string
	Images []string
}

// UnmarshalJSON reads a string or a list of parts.
func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.Text)
	}
	var parts []struct {
		Text  string
		Image *struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		if c.Text += p.Text; p.Image != nil {
			c.Images = append(c.Images, p.Image.URL)
		}
	}
	return err
}

// A Tool is one that the agent offers.
type Tool struct {
	Function struct {
		Name       string                `json:"name"`
		Parameters struct{ Type string } `json:"parameters"`
	} `json:"function"`
}

// Tokens counts four bytes of the body as one.
func (r Request) Tokens() int { return len(r.Body) / 4 }

// Turn is how many of the messages are the model's.
func (r Request) Turn() (n int) {
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// Prompt is the text of the first user message.
func (r Request) Prompt() string {
	return r.Messages[slices.IndexFunc(r.Messages, isUsers)].Content.Text
}

// Last is the text of the last message.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Content.Text }

// Results holds the text of every tool result, in order.
func (r Request) Results() (texts []string) {
	for _, m := range r.Messages {
		if m.Role == "tool" {
			texts = append(texts, m.Content.Text)
		}
	}
	return texts
}

// Offers reports whether the model may call a tool. A request for a summary offers none.
func (r Request) Offers(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Function.Name == name })
}

func isUsers(m Message) bool { return m.Role == "user" }

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

// validate applies the rules of the strictest services.
func (r Request) validate() error {
	if r.Model == "" || !r.Stream || !slices.ContainsFunc(r.Messages, isUsers) {
		return errors.New("model, stream and a user message are required")
	}
	if r.Tools != nil && len(r.Tools) == 0 {
		return errors.New("tools must not be an empty list")
	}
	for _, t := range r.Tools {
		if f := t.Function; !toolName.MatchString(f.Name) || f.Parameters.Type != "object" {
			return fmt.Errorf("tool %q needs a legal name and an object schema", f.Name)
		}
	}
	var owed []string
	used := map[string]bool{}
	for i, m := range r.Messages {
		switch {
		case m.Role == "tool" && (len(owed) == 0 || owed[0] != m.ToolCallID):
			return fmt.Errorf("message %d answers call %q, but the calls that await a result are %q", i, m.ToolCallID, owed)
		case m.Role == "tool":
			owed = owed[1:]
		case len(owed) > 0:
			return fmt.Errorf("message %d comes before the results of calls %q", i, owed)
		case m.Role != "user" && m.Role != "assistant" && (m.Role != "system" || i > 0):
			return fmt.Errorf("message %d has the role %q", i, m.Role)
		}
		if m.Content.Text == "" && len(m.ToolCalls) == 0 {
			return fmt.Errorf("message %d is empty", i)
		}
		if m.Content.Images != nil && m.Role != "user" {
			return fmt.Errorf("message %d has an image, which only a user message may", i)
		}
		for _, c := range m.ToolCalls {
			if c.ID == "" || used[c.ID] || c.Function.Name == "" || !json.Valid([]byte(c.Function.Arguments)) {
				return fmt.Errorf("message %d: call %q needs an ID of its own, a name and JSON arguments", i, c.ID)
			}
			used[c.ID], owed = true, append(owed, c.ID)
		}
	}
	if last := r.Messages[len(r.Messages)-1]; len(owed) > 0 || last.Role == "assistant" {
		return fmt.Errorf("the conversation ends with the model's turn; calls without a result: %q", owed)
	}
	return nil
}
