package report

import (
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool/browser"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Updates sends an agent's progress to the outbox, masked.
type Updates struct {
	reporter *Reporter
	// dropping is set while updates are being left out.
	dropping atomic.Bool

	mu sync.Mutex
	// streams has the text that each agent is in the middle of, by subagent.
	streams map[string]textStream
}

// textStream gathers a model's small pieces of text, between which a secret could slip through.
type textStream struct {
	io.WriteCloser
	kind acp.Kind
}

// Updates returns the way out for an agent's progress. It must be flushed.
func (r *Reporter) Updates() *Updates { return &Updates{reporter: r, streams: map[string]textStream{}} }

// Send passes an update on. Text may be held back until more follows.
func (u *Updates) Send(update acp.Update) {
	u.mu.Lock()
	defer u.mu.Unlock()
	matcher := u.reporter.Secrets
	stream, open := u.streams[update.Subagent]
	if open && stream.kind != update.Kind {
		_ = stream.Close()
		delete(u.streams, update.Subagent)
	}
	switch update.Kind {
	case acp.AgentMessageChunk, acp.AgentThoughtChunk:
		if stream.kind != update.Kind {
			stream = textStream{kind: update.Kind, WriteCloser: matcher.MaskWriter(&chunker{emit: func(text []byte) {
				u.post(acp.Update{Kind: update.Kind, Subagent: update.Subagent, Text: string(text)})
			}})}
			u.streams[update.Subagent] = stream
		}
		_, _ = io.WriteString(stream, update.Text)
	case acp.UsageUpdated:
		u.sendSpent(update.Usage.Total, update.Usage.Model)
		u.post(update)
	default:
		masked, call := update, &update.Call
		masked.Text, masked.Raw = matcher.Mask(update.Text), matcher.MaskJSON(update.Raw)
		masked.Call.Title, masked.Call.Input, masked.Call.Output = matcher.Mask(call.Title), matcher.MaskJSON(call.Input), matcher.Mask(call.Output)
		masked.Call.Diffs = u.maskDiffs(call.Diffs)
		u.post(masked)
	}
}

// SendTotal reports what has been spent, if any of that is known. It leaves text that is under way whole.
func (u *Updates) SendTotal(total acp.Spend) { u.sendSpent(total, "") }

func (u *Updates) sendSpent(total acp.Spend, model string) {
	if total != (acp.Spend{}) {
		u.reporter.Post(proto.Report{Usage: &proto.Spent{Model: model, Usage: proto.Usage{
			Steps: total.Steps, InputTokens: int64(total.InputTokens), OutputTokens: int64(total.OutputTokens), USD: total.USD,
		}}})
	}
}

// maxDiffBytes bounds the diffs of one update. An agent may send whole files, which must not cost the update its place.
const maxDiffBytes = 128 << 10

func (u *Updates) maskDiffs(diffs []acp.Diff) (masked []acp.Diff) {
	room, mask := maxDiffBytes, u.reporter.Secrets.Mask
	for _, d := range diffs {
		if size := len(d.Path) + len(d.Old) + len(d.New); size <= room {
			masked, room = append(masked, acp.Diff{Path: mask(d.Path), Old: mask(d.Old), New: mask(d.New)}), room-size
		}
	}
	return masked
}

// SendView leaves out the picture if the task has secrets, which could not be masked in it.
func (u *Updates) SendView(v browser.View) {
	const kind = "_ax/browser"
	if !u.reporter.Secrets.Empty() {
		v.Picture = nil
	}
	raw, _ := json.Marshal(struct {
		Kind acp.Kind `json:"sessionUpdate"`
		browser.View
	}{kind, v})
	u.Send(acp.Update{Kind: kind, Raw: raw})
}

// Flush sends the text that is still held.
func (u *Updates) Flush() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, stream := range u.streams {
		_ = stream.Close()
	}
	clear(u.streams)
}

// post sends an update if there is room for it, and otherwise says once that some are missing.
func (u *Updates) post(update acp.Update) {
	data, err := json.Marshal(update)
	// Another device may have to rebuild the conversation, which could not do without a user's message.
	fits := err == nil && len(data) <= proto.MaxReportBytes && (update.Kind == acp.UserMessageChunk || u.reporter.outbox.AwaitRoom())
	if wasDropping := u.dropping.Swap(!fits); !fits && wasDropping {
		return
	}
	if !fits {
		data, _ = json.Marshal(acp.Update{Kind: acp.Notice, Text: "Some of the conversation is left out here. The device has all of it."})
	}
	u.reporter.Post(proto.Report{Update: data})
}
