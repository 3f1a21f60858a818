package acpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// maxOpenCalls bounds what is remembered of calls that never finish, and the requests that wait.
const maxOpenCalls = 64

// wanted lists, for each of a person's choices, the agent's options that honour it, the best first.
var wanted = map[proto.Option][]sdk.PermissionOptionKind{
	proto.AllowOnce:    {sdk.PermissionOptionKindAllowOnce},
	proto.AllowSession: {sdk.PermissionOptionKindAllowAlways, sdk.PermissionOptionKindAllowOnce},
	proto.RejectOnce:   {sdk.PermissionOptionKindRejectOnce, sdk.PermissionOptionKindRejectAlways},
}

// serve answers the agent's requests. It is offered no files or terminals, since it has the sandbox's.
func (a *Agent) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	defer a.waiting.Add(-1)
	if a.waiting.Add(1) > maxOpenCalls {
		return nil, sdk.NewInvalidRequest("too many requests are waiting for an answer")
	}
	var r sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &r); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	a.reveal(r.ToolCall)
	answer, err := a.host.Approve(ctx, a.approval(r.ToolCall))
	for _, kind := range wanted[answer.Option] {
		if i := slices.IndexFunc(r.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 && err == nil {
			return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(r.Options[i].OptionId)}, nil
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

func callOf(asked sdk.ToolCallUpdate) acp.ToolCall {
	title, _ := asked.Title.Value()
	kind, _ := asked.Kind.Value()
	input, _ := asked.RawInput.Value()
	return acp.ToolCall{ID: string(asked.ToolCallId), Title: title, Kind: acp.ToolKind(kind), Input: input}
}

func (a *Agent) approval(asked sdk.ToolCallUpdate) agent.Approval {
	content, _ := asked.Content.Value()
	places, _ := asked.Locations.Value()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests++
	a.acted = true
	c := callOf(asked).After(a.calls[string(asked.ToolCallId)].ToolCall)
	// An agent need not send the call's input, and may describe it in content and locations alone.
	subject := cmp.Or(string(c.Input), c.Title)
	for _, place := range places {
		if !strings.Contains(subject, place.Path) {
			subject += "\n" + place.Path
		}
	}
	for _, part := range content {
		if part.Content != nil && part.Content.Content.Text != nil {
			subject += "\n" + part.Content.Content.Text.Text
		}
	}
	return agent.Approval{Key: fmt.Sprintf("%s.%d", a.nonce, a.requests), Ask: proto.Ask{
		Kind: proto.AskTool, Tool: string(cmp.Or(c.Kind, acp.Other)),
		Title: tool.Line(a.host.Mask.Apply(cmp.Or(c.Title, "A tool call"))), Detail: subject, Diff: diffOf(content), Arguments: c.Input,
	}}
}
