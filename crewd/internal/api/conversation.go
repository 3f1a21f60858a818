package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Since is the parameter of the routes that read a conversation.
type Since struct {
	From int `query:"from" minimum:"0" doc:"The first attempt to include. A task's conversation field has the one that began its current conversation."`
}

func (s *server) routeConversations() {
	handle(s, route{pattern: "POST /api/runs/{id}/reply", id: "reply", summary: "Steer, answer or revise an agent, whichever it needs", right: access.Submit}, s.replyToAgent)
	handle(s, route{pattern: "GET /api/runs/{id}/tasks/{task}/conversation", id: "getConversation", summary: "List an agent's messages and calls, each whole", right: access.Read},
		func(ctx context.Context, in *struct {
			TaskPath
			Since
		}) (*body[[]json.RawMessage], error) {
			return reply(s.conversation(ctx, in.ID, in.Task, in.From))
		})
	handle(s, route{pattern: "GET " + proto.AttemptConversationPath, id: "getAttemptConversation", summary: "List its own task's conversation, as a device", right: access.Attempt},
		func(ctx context.Context, in *Since) (*body[[]json.RawMessage], error) {
			attempt := callerOf(ctx).pass.Attempt
			return reply(s.conversation(ctx, attempt.Run, attempt.Task, in.From))
		})
}

func (s *server) replyToAgent(ctx context.Context, in *struct {
	RunPath
	Key  string `header:"Idempotency-Key" maxLength:"256" doc:"A reply with a key that the run has seen counts once."`
	Body proto.Reply
}) (*body[proto.Replied], error) {
	var replied proto.Replied
	message := events.Message{Text: proto.WithComments(in.Body.Text, in.Body.Comments), By: actor(ctx), Key: cmp.Or(in.Key, rand.Text())}
	if strings.TrimSpace(message.Text) == "" {
		return nil, proto.Errorf(proto.CodeInvalid, "the message is empty")
	}
	if len(in.Body.Comments) > 0 && len(message.Text) > proto.MaxMessageBytes {
		return nil, proto.Errorf(proto.CodeTooLarge, "the text and the comments have more than the limit of %d KiB together", proto.MaxMessageBytes>>10)
	}
	summary, err := s.decide(ctx, in.ID, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		decided, err := r.Reply(in.Body.Task, message, now)
		replied = r.Replied(message.Key)
		return decided, err
	})
	replied.Run = summary
	return reply(replied, err)
}

// conversation rebuilds one from the updates that a task's attempts have sent.
func (s *server) conversation(ctx context.Context, run proto.RunID, task string, from int) ([]json.RawMessage, error) {
	if err := s.Scheduler.CheckRun(ctx, run); err != nil {
		return nil, err
	}
	var conversation acp.Conversation
	for record, err := range s.Feed.History(ctx, feed.Filter{Run: run, Task: task, Kinds: []string{string(events.AgentUpdate{}.Kind())}}) {
		if err != nil {
			return nil, err
		}
		var e events.Wire[acp.Update]
		if json.Unmarshal(record.JSON(), &e) == nil && e.Attempt >= from { // an outside agent can send anything
			conversation.Add(e.Payload)
		}
	}
	entries := []json.RawMessage{}
	for _, entry := range conversation.Entries() {
		data, err := json.Marshal(entry)
		if err != nil {
			return nil, err
		}
		entries = append(entries, data)
	}
	return entries, nil
}
