package acpclient

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/proto/acp"
)

// maxAside bounds what is kept of a call's asides.
const maxAside = 32 << 10

// An update may have an aside, which [acp.Update] leaves out: a call's changes as a diff, or the next piece of its command's output.
type update struct {
	acp.Update
	diff, printed string
	// thread is the state of Codex's. When its model refuses, only this tells the error from an answer.
	thread string
}

func (u *update) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &u.Update); err != nil || u.Call.ID == "" && u.Raw == nil {
		return err
	}
	var aside struct {
		Content []sdk.ToolCallContent
		Meta    struct {
			Output struct{ Data string } `json:"terminal_output_delta"`
			Codex  struct{ ThreadStatus struct{ Type string } }
		} `json:"_meta"`
	}
	_ = json.Unmarshal(data, &aside) // the update stands without it
	u.diff, u.printed, u.thread = diffOf(aside.Content), aside.Meta.Output.Data, aside.Meta.Codex.ThreadStatus.Type
	return nil
}

func diffOf(content []sdk.ToolCallContent) (diff string) {
	for _, part := range content {
		if d := part.Diff; d != nil {
			diff += udiff.Unified(d.Path, d.Path, *cmp.Or(d.OldText, new("")), d.NewText)
		}
	}
	return diff
}

// An openCall is all that is known of one that has not ended.
type openCall struct {
	acp.ToolCall
	// shown is whether the host has been told that it began.
	shown bool
	// aside stands in for its output, if it ends with none.
	aside string
}

// hear passes an update on to the host.
func (a *Agent) hear(u update) {
	if a.muted.Load() || u.Kind == "" || u.Kind == acp.UserMessageChunk { // the host has had those already
		return
	}
	u.Subagent = "" // a host keeps a stream for each
	a.mu.Lock()
	defer a.mu.Unlock()
	a.acted = a.acted || u.Call.ID != "" || u.Kind == acp.AgentMessageChunk && strings.TrimSpace(u.Text) != ""
	if u.Kind == acp.AgentMessageChunk && a.words.Len() < maxAnswer {
		a.words.WriteString(u.Text)
	}
	if u.thread != "" {
		a.broken = u.thread == "systemError"
	}
	if u.Call.ID == "" {
		a.host.Update(u.Update)
		return
	}
	was := a.calls[u.Call.ID]
	now := openCall{u.Call.After(was.ToolCall), was.shown, cmp.Or(u.diff, was.aside)}
	if len(now.aside) <= maxAside {
		now.aside += u.printed
	}
	if now.Status.Ended() && now.Output == "" {
		now.Output = clip(now.aside)
		u.Call.Output = now.Output
	}
	if now.shown {
		a.host.Update(u.Update)
	} else if !isPlaceholder(now.ToolCall, was.Title) {
		now.shown = true
		a.host.Update(acp.Update{Kind: acp.ToolCallBegun, Call: now.ToolCall})
	}
	if now.Status.Ended() {
		a.words.Reset()
		delete(a.calls, now.ID)
	} else {
		a.remember(now)
	}
}

// isPlaceholder reports whether a call, which had some title before, does not yet say what it does. Agents
// announce one as soon as their model begins to write it, with a title such as "Terminal" or "bash".
func isPlaceholder(c acp.ToolCall, titleBefore string) bool {
	if titleBefore != "" {
		return c.Status == acp.Pending && c.Title == titleBefore
	}
	return c.Status == acp.Pending && (string(c.Input) == "{}" || !strings.Contains(c.Title, " "))
}

// clip cuts at the end of a line, since half a secret could not be masked.
func clip(text string) string {
	if len(text) <= maxAside {
		return text
	}
	return text[:strings.LastIndexByte(text[:maxAside], '\n')+1] + "[The rest is left out.]"
}

func (a *Agent) remember(c openCall) {
	if len(a.calls) > maxOpenCalls {
		clear(a.calls)
	}
	a.calls[c.ID] = c
}

// reveal tells the host of a call that permission is asked for, unless it knows.
func (a *Agent) reveal(asked sdk.ToolCallUpdate) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if was := a.calls[string(asked.ToolCallId)]; !was.shown && asked.ToolCallId != "" {
		c := callOf(asked).After(was.ToolCall)
		c.Status = acp.Pending
		a.remember(openCall{c, true, was.aside})
		a.host.Update(acp.Update{Kind: acp.ToolCallBegun, Call: c})
	}
}
