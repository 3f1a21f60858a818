package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// A Reply is what the model says to one request.
type Reply struct {
	Text      string
	Reasoning string
	Calls     []ToolCall
	// Finish replaces the usual finish reason, "stop" or "tool_calls".
	Finish string
	// NoUsage leaves out the count of tokens.
	NoUsage bool
	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status     int
	RetryAfter string
	// Events, if set, are the data of the stream's events, sent as they are.
	Events []string
}

// A ToolCall is the model's use of a tool.
type ToolCall struct {
	// ID is "call_" and the call's place in its reply, if empty. So IDs repeat between replies, as with some real models.
	ID        string
	Name      string
	Arguments string
}

// Say is a final answer.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply with one call. Its arguments are JSON text, or a value to encode.
func Call(name string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok {
		text = quote(arguments)
	}
	return Reply{Calls: []ToolCall{{Name: name, Arguments: text}}}
}

// Shell is a call of the shell tool.
func Shell(command string) Reply { return Call("shell", map[string]string{"command": command}) }

// Write is a call that writes a file.
func Write(path, content string) Reply {
	return Call("filesystem", map[string]string{"operation": "write", "path": path, "content": content})
}

// Read is a call that reads a file.
func Read(path string) Reply {
	return Call("filesystem", map[string]string{"operation": "read", "path": path})
}

// Together is one round of all the replies' calls.
func Together(replies ...Reply) (round Reply) {
	for _, r := range replies {
		round.Calls = append(round.Calls, r.Calls...)
	}
	return round
}

func (r Reply) write(w http.ResponseWriter, req Request) {
	if r.Status != 0 {
		if r.RetryAfter != "" {
			w.Header().Set("Retry-After", r.RetryAfter)
		}
		refuse(w, r.Status, r.Text)
		return
	}
	if r.Events == nil {
		r.Events = r.events(req)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range r.Events {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// events sends text by the word and arguments in halves, so that a client must put them together.
func (r Reply) events(req Request) (events []string) {
	send := func(delta, finish string) {
		events = append(events, fmt.Sprintf(`{"object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`, delta, finish))
	}
	send(`{"role":"assistant"}`, "null")
	for _, field := range [][2]string{{"reasoning_content", r.Reasoning}, {"content", r.Text}} {
		for word := range strings.SplitAfterSeq(field[1], " ") {
			if word != "" {
				send(fmt.Sprintf(`{%q:%s}`, field[0], quote(word)), "null")
			}
		}
	}
	finish, size := "stop", len(r.Text)+len(r.Reasoning)
	for i, c := range r.Calls {
		finish, size = "tool_calls", size+len(c.Arguments)
		arguments := []rune(c.Arguments)
		half := len(arguments) / 2
		send(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]}`,
			i, quote(cmp.Or(c.ID, fmt.Sprint("call_", i))), quote(c.Name), quote(string(arguments[:half]))), "null")
		send(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, quote(string(arguments[half:]))), "null")
	}
	send("{}", quote(cmp.Or(r.Finish, finish)))
	if req.Options.IncludeUsage && !r.NoUsage {
		events = append(events, fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`, req.Tokens(), size/4+1))
	}
	return append(events, "[DONE]")
}
