package acpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

var (
	errClosed    = errors.New("the session was closed")
	errCancelled = errors.New("the client cancelled the turn")
)

// A conversation is a session that the client has open.
type conversation struct {
	id      sdk.SessionId
	dir     string
	client  *sdk.AgentSideConnection
	log     *slog.Logger
	harness *harness.Harness
	release func()

	// life ends when the conversation is closed.
	life context.Context
	end  context.CancelFunc

	// turn is held for the length of a prompt.
	turn sync.Mutex
	// asked says that the last turn ended on a question, which the next prompt answers.
	asked bool
	reply chan string
}

func newConversation(id sdk.SessionId, client *sdk.AgentSideConnection, log *slog.Logger) *conversation {
	c := &conversation{id: id, client: client, log: log}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

func (c *conversation) close() {
	c.end()
	c.turn.Lock()
	defer c.turn.Unlock()
	c.release()
}

func (c *conversation) prompt(ctx context.Context, text string) (_ sdk.StopReason, err error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.life.Err() != nil {
		return "", errClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	c.reply = make(chan string, 1)
	if c.asked {
		c.reply <- text
		_, err = c.harness.Resume(ctx)
	} else {
		_, err = c.harness.Run(ctx, session.Prompt{Text: text})
	}
	c.asked = errors.Is(err, agent.ErrNobody)
	_, spent := errors.AsType[*agent.LimitError](err)
	switch {
	case ctx.Err() != nil || errors.Is(err, errCancelled):
		return sdk.StopReasonCancelled, nil
	case spent:
		return sdk.StopReasonMaxTurnRequests, nil
	case c.asked:
		return sdk.StopReasonEndTurn, nil
	}
	return sdk.StopReasonEndTurn, err
}

func (c *conversation) host() agent.Host {
	return agent.Host{Update: c.update, Approve: c.approve, Ask: c.ask, OneAtATime: true}
}

// update leaves out the prompt, which the client has, and the words of subagents, which it would take for the agent's.
func (c *conversation) update(u acp.Update) {
	switch {
	case u.Kind == acp.Notice:
		c.log.Warn(u.Text, "session", c.id)
	case u.Kind == acp.ToolCallBegun || u.Kind == acp.ToolCallUpdated:
		c.send(u)
	case u.Kind != acp.UserMessageChunk && u.Subagent == "":
		c.send(u)
	}
}

func (c *conversation) send(u acp.Update) {
	n := sdk.SessionNotification{SessionId: c.id}
	data, err := json.Marshal(u)
	if err == nil {
		err = json.Unmarshal(data, &n.Update)
	}
	if err == nil {
		err = c.client.SessionUpdate(c.life, n)
	}
	if err != nil && c.life.Err() == nil {
		c.log.Error("an update was not sent", "session", c.id, "error", err)
	}
}

func (c *conversation) approve(ctx context.Context, a agent.Approval) (proto.Answer, error) {
	detail := sdk.TextBlock(strings.TrimSuffix(a.Detail+"\n"+a.Diff, "\n"))
	r, err := c.client.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: c.id,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: sdk.ToolCallId(a.Key), Title: sdk.PatchSet(a.Title), Content: sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(detail)}),
		},
		Options: []sdk.PermissionOption{
			{OptionId: sdk.PermissionOptionId(proto.AllowOnce), Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow once"},
			{OptionId: sdk.PermissionOptionId(proto.AllowSession), Kind: sdk.PermissionOptionKindAllowAlways, Name: "Allow in this session"},
			{OptionId: sdk.PermissionOptionId(proto.RejectOnce), Kind: sdk.PermissionOptionKindRejectOnce, Name: "Deny"},
		},
	})
	if err != nil {
		return proto.Answer{}, fmt.Errorf("ask the client for permission: %w", err)
	}
	if r.Outcome.Selected == nil {
		return proto.Answer{}, errCancelled
	}
	return proto.Answer{Option: proto.Option(r.Outcome.Selected.OptionId)}, nil
}

// ask shows the question as a message and suspends the goal, since a client can reply only with a prompt.
func (c *conversation) ask(_ context.Context, q agent.Question) (string, error) {
	select {
	case text := <-c.reply:
		return text, nil
	default:
		c.send(acp.Update{Kind: acp.AgentMessageChunk, Text: strings.Join(append([]string{"\n\n" + q.Text}, q.Options...), "\n- ")})
		return "", agent.ErrNobody
	}
}
