package attempt

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/agentd/internal/device/stash"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// readGrant returns what the device's owner gives the task's outside agent. It is empty for any other task.
func (a *Attempt) readGrant() (*outside.Grant, error) {
	name, none := a.Task.Agent, new(outside.Grant)
	if name == "" {
		return none, nil
	}
	roster, err := outside.Roster(a.device.Config)
	i := slices.IndexFunc(roster, func(m outside.Member) bool { return m.Name == name && m.Enabled })
	switch {
	case err != nil:
		return none, err
	case i < 0:
		return none, fmt.Errorf("this device does not have the agent %s", name)
	case a.Submitter.Role == proto.RoleCI && !roster[i].CI:
		return none, fmt.Errorf("this device does not offer the agent %s to CI", name)
	case a.Task.Budget != proto.Budget{} && !roster[i].Relayed:
		return none, fmt.Errorf("this device cannot hold the agent %s to a budget", name)
	}
	return roster[i].Grant(a.device.Config)
}

func (a *Attempt) credential(text string) secret.Value {
	return secret.Value{Name: "a credential of the agent " + a.Task.Agent, Text: text}
}

// runOutside has the device's outside agent work on the prompt. What people tell it meanwhile is its next turn.
func (a *Attempt) runOutside(ctx context.Context, result *proto.Result) (_ string, err error) {
	var past []acp.Update
	if a.Continuation != nil {
		if past, err = a.workspace.Conversation(ctx); err != nil {
			return "", err
		}
	}
	updates := a.reporter.Updates()
	defer updates.Flush()
	outsider, err := a.grant.Start(ctx, outside.Job{
		Box: a.box, Unconfined: a.Task.Sandbox == proto.SandboxNone, Dir: a.workspace.PathIn(a.box, a.workspace.AgentFolder()), Log: a.output,
		Host:  agent.Host{Update: updates.Send, Approve: a.approve, Mask: a.reporter.Secrets.Mask},
		Stash: filepath.Join(harness.Sessions(a.device.Config).Dir, a.conversationSlug()+stash.Ext), GoesOn: a.Continuation != nil,
		Budget: a.Task.Budget, Spent: a.record.get().Spent,
		Counted: func(total acp.Spend) {
			a.record.set(func(r *record) { r.Spent = total })
			updates.SendTotal(total)
		},
		Renewed: func(token string) { a.reporter.Secrets.Add(a.credential(token)) },
	})
	if err != nil {
		return "", report.Failf(proto.CauseAgent, "the agent %s did not start: %v", a.Task.Agent, err)
	}
	defer outsider.Close()
	talk := newOutsideTalk(outsider, updates, past)
	return a.converse(ctx, result, updates, func(ctx context.Context, p session.Prompt) (said, error) {
		for {
			order, _ := a.reporter.Order()
			spoke, err := talk.say(ctx, append([]session.Prompt{p}, a.messages(order)...))
			if !spoke || err != nil {
				return said{talk.answer, len(order.Steering)}, err
			}
		}
	})
}

// maxRetold bounds the history that an outside agent is given as text, in bytes.
const maxRetold = 128 << 10

// outsideTalk gives an outside agent each message once.
type outsideTalk struct {
	outsider *outside.Running
	updates  *report.Updates
	// told has the keys of the messages that it has had. retelling goes before the next, if it has lost its own history.
	told      map[string]bool
	retelling string
	answer    string
}

func newOutsideTalk(outsider *outside.Running, updates *report.Updates, past []acp.Update) *outsideTalk {
	talk := &outsideTalk{outsider: outsider, updates: updates, told: map[string]bool{}}
	for _, entry := range past {
		talk.told[entry.Key] = true
	}
	if len(past) > 0 && !outsider.Remembers {
		talk.retelling = "You are going on with a conversation. This is the record of it so far:\n<history>\n" + session.Transcript(past, maxRetold) + "\n</history>\n\n"
	}
	return talk
}

// say has the agent take a turn on those of some messages that are new to it. It reports whether any was.
func (t *outsideTalk) say(ctx context.Context, messages []session.Prompt) (spoke bool, err error) {
	var texts []string
	for _, m := range messages {
		if !t.told[m.Key] {
			t.told[m.Key], texts = true, append(texts, m.Briefed())
			t.updates.Send(acp.Update{Kind: acp.UserMessageChunk, Text: m.Text, Key: m.Key})
		}
	}
	if len(texts) == 0 {
		return false, nil
	}
	t.answer, err = t.outsider.Prompt(ctx, t.retelling+strings.Join(texts, "\n\n"))
	t.retelling = ""
	return true, err
}
