package attempt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/device/stash"

	"github.com/axcrew/axcrew/agentd/internal/device/report"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/acpclient"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// tokenLike finds what may be a credential in a file of any format.
var tokenLike = regexp.MustCompile(`[\w.+-]{32,}`)

// A grant is what the device's owner gives an outside agent. It is empty for any other task.
type grant struct {
	config.Agent
	env []string
	// files has the content of each of Agent.Files, and hidden what is to be masked.
	files, hidden []string
}

func (a *Attempt) readGrant() (g grant, err error) {
	name := a.Task.Agent
	if name == "" {
		return g, nil
	}
	entry, known := a.device.Config.Agents[name]
	g.Agent = entry
	if !known {
		return g, fmt.Errorf("this device does not have the agent %s", name)
	} else if a.Submitter.Role == proto.RoleCI && !g.CI {
		return g, fmt.Errorf("this device does not offer the agent %s to CI", name)
	}
	for variable, value := range g.Env {
		g.env = append(g.env, variable+"="+value)
	}
	for _, key := range g.Keys {
		value := os.Getenv(string(key))
		if value == "" {
			return g, fmt.Errorf("the agent %s needs %s, which is not set where `ax crew connect` runs", name, key)
		}
		g.env, g.hidden = append(g.env, string(key)+"="+value), append(g.hidden, value)
	}
	for _, file := range g.Files {
		home, _ := os.UserHomeDir() // without one, the file is reported as missing
		data, err := os.ReadFile(filepath.Join(home, file))
		if err != nil {
			return g, fmt.Errorf("a file of the agent %s: %w", name, err)
		}
		g.files, g.hidden = append(g.files, string(data)), append(g.hidden, tokenLike.FindAllString(string(data), -1)...)
	}
	return g, nil
}

// runOutside has the device's outside agent work on the prompt. What people tell it meanwhile is its next turn.
func (a *Attempt) runOutside(ctx context.Context, result *proto.Result) (string, error) {
	var past []acp.Update
	earlier := ""
	if a.Continuation != nil {
		var err error
		if past, err = a.workspace.Conversation(ctx); err != nil {
			return "", err
		}
		earlier = a.stash().Restore(ctx, a.box)
	}
	stopLending, err := a.lendFiles(ctx)
	if err != nil {
		return "", err
	}
	defer stopLending()
	updates := a.reporter.Updates()
	defer updates.Flush()
	outsider, err := acpclient.Start(ctx, a.box,
		sandbox.Command{Argv: a.grant.Command, Env: a.grant.env, Dir: a.workspace.PathIn(a.box, a.workspace.AgentFolder()), Stderr: a.output},
		agent.Host{Update: updates.Send, Approve: a.approve, Mask: a.reporter.Secrets.Mask}, earlier)
	if err != nil {
		return "", report.Failf(proto.CauseAgent, "the agent %s did not start: %v", a.Task.Agent, err)
	}
	defer func() {
		outsider.Close()
		a.stash().Save(context.WithoutCancel(ctx), a.box, outsider.Session())
	}()
	talk := newOutsideTalk(outsider, updates, past, earlier != "" && outsider.Session() == earlier)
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

func (a *Attempt) stash() stash.Stash {
	return stash.Stash{
		Path:     filepath.Join(harness.Sessions(a.device.Config).Dir, a.conversationSlug()+stash.Ext),
		OwnHome:  a.Task.Sandbox != proto.SandboxNone,
		Excluded: a.grant.Files,
	}
}

// maxRetold bounds the history that an outside agent is given as text, in bytes.
const maxRetold = 128 << 10

// outsideTalk gives an outside agent each message once.
type outsideTalk struct {
	outsider *acpclient.Agent
	updates  *report.Updates
	// told has the keys of the messages that it has had. retelling goes before the next, if it has lost its own history.
	told      map[string]bool
	retelling string
	answer    string
}

func newOutsideTalk(outsider *acpclient.Agent, updates *report.Updates, past []acp.Update, remembers bool) *outsideTalk {
	talk := &outsideTalk{outsider: outsider, updates: updates, told: map[string]bool{}}
	for _, entry := range past {
		talk.told[entry.Key] = true
	}
	if len(past) > 0 && !remembers {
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
