package attempt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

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
	stopLending, err := a.lendFiles(ctx)
	if err != nil {
		return "", err
	}
	defer stopLending()
	updates := a.reporter.Updates()
	defer updates.Flush()
	outsider, err := acpclient.Start(ctx, a.box,
		sandbox.Command{Argv: a.grant.Command, Env: a.grant.env, Dir: a.workspace.PathIn(a.box, a.workspace.AgentFolder()), Stderr: a.output},
		agent.Host{Update: updates.Send, Approve: a.approve, Mask: a.reporter.Secrets.Mask})
	if err != nil {
		return "", report.Failf(proto.CauseAgent, "the agent %s did not start: %v", a.Task.Agent, err)
	}
	defer outsider.Close()
	var s said
	return a.converse(ctx, result, updates, func(ctx context.Context, p session.Prompt) (_ said, err error) {
		for texts := []string{p.Text}; err == nil; texts = nil {
			order, _ := a.reporter.Order()
			texts = append(texts, order.Steering[min(s.read, len(order.Steering)):]...)
			if len(texts) == 0 {
				break
			}
			text := strings.Join(texts, "\n\n")
			updates.Send(acp.Update{Kind: acp.UserMessageChunk, Text: text})
			s.read = len(order.Steering)
			s.answer, err = outsider.Prompt(ctx, text)
		}
		return s, err
	})
}
