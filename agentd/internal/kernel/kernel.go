// Package kernel puts an agent together from settings, a sandbox and a session.
// Every front end starts here.
package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/chat"
	"github.com/axcrew/axcrew/agentd/internal/permission"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/session"
	"github.com/axcrew/axcrew/agentd/internal/tool"
	"github.com/axcrew/axcrew/agentd/internal/tool/files"
	"github.com/axcrew/axcrew/agentd/internal/tool/find"
	"github.com/axcrew/axcrew/agentd/internal/tool/shell"
	"github.com/axcrew/axcrew/agentd/internal/tool/web"
	"github.com/axcrew/axcrew/proto/acp"
)

// Options describe an agent. Config and Sandbox are required.
type Options struct {
	// Config is the user's. The project's is found and added to it.
	Config config.Config
	// Sandbox stays the caller's, to close after the kernel.
	Sandbox sandbox.Sandbox
	// SessionID names the session to begin or carry on with. If empty, a new one is made up.
	SessionID string
	// Dir is the user's own folder that Sandbox works in. It is empty for a crew task.
	Dir string
	// Crew allows writes and commands by default, waits for a model that cannot
	// be reached, and holds the whole session to Budget, across restarts and goals.
	Crew   bool
	Model  config.Choice
	Budget agent.Budget
	// Allow lists capabilities that need not ask. It lifts no deny and no rule.
	Allow []permission.Capability
	// Permissions, as in {"shell": "ask"}, can only tighten the settings.
	Permissions map[string]string
	// Subagents can only lower the settings.
	Subagents config.Subagents
	// Reach, if set, is asked before the web tool connects to a host. Its error is told to the model.
	Reach func(host string, port int) error
	agent.Host
}

// A Kernel is an agent with its session open.
type Kernel struct {
	*agent.Agent
	Session *session.Session
	shell   *shell.Shell
}

// Sessions returns the store of the user's sessions.
func Sessions(c config.Config) session.Store {
	return session.Store{Dir: filepath.Join(c.Home, "sessions")}
}

// Open makes no network call, and runs nothing.
func Open(o Options) (*Kernel, error) {
	workspace := tool.WorkspaceOf(o.Sandbox)
	project, err := openProject(o, workspace)
	if err != nil {
		return nil, err
	}
	defer project.close()
	settings, err := o.settings(project)
	if err != nil {
		return nil, err
	}
	m, err := o.model(settings)
	if err != nil {
		return nil, err
	}
	gate, err := o.gate(settings)
	if err != nil {
		return nil, err
	}
	s, err := Sessions(settings).Open(cmp.Or(o.SessionID, session.NewID()), session.Header{Dir: o.Dir})
	if err != nil {
		return nil, err
	}
	sh, subagents := shell.New(o.Sandbox), settings.Subagents.Within(o.Subagents)
	return &Kernel{Session: s, shell: sh, Agent: agent.New(agent.Config{
		Model:        m,
		System:       systemPrompt(settings, project, workspace.Root, m.Window, o.notice),
		Tools:        slices.Concat(sh.Tools(), files.Tools(workspace), find.Tools(workspace), []tool.Tool{web.Tool(settings.Web.Search, o.Reach)}),
		Gate:         gate,
		Host:         o.Host,
		Budget:       o.Budget,
		Unattended:   o.Crew,
		Concurrency:  settings.Tools.Concurrency.Limit(),
		MaxDepth:     subagents.MaxDepth(),
		MaxSubagents: subagents.Concurrency.Limit(),
	}, s)}, nil
}

// Close stops background jobs and releases the session. Run must have returned.
func (k *Kernel) Close() error {
	k.shell.Close()
	return k.Session.Close()
}

func (o Options) settings(p project) (config.Config, error) {
	own, err := p.settings(o.Config)
	if errors.Is(err, fs.ErrNotExist) {
		return o.Config, nil
	} else if err != nil {
		return config.Config{}, err
	}
	settings, ignored := o.Config.With(own)
	if ignored && !o.Crew {
		o.notice(filepath.Join(own.Dir, config.ProjectFile) + " is not trusted, so it can only tighten your settings; read it, then run `ax trust`")
	}
	return settings, nil
}

func (o Options) notice(text string) {
	if o.Update != nil {
		o.Update(acp.Update{Kind: acp.Notice, Text: text})
	}
}

func (o Options) model(settings config.Config) (model.Model, error) {
	e, err := settings.Endpoint(o.Model)
	if err != nil {
		return model.Model{}, err
	}
	if o.Budget.USD > 0 && e.Price == (model.Price{}) {
		return model.Model{}, fmt.Errorf("a budget in dollars needs a price for %s in %s", e, settings.Path())
	}
	return model.Model{
		Provider: chat.Provider{BaseURL: string(e.BaseURL), Key: e.APIKeyEnv.Value(), Model: e.Name},
		ID:       e.String(), Window: e.ContextWindow, MaxOutput: e.MaxOutputTokens, Price: e.Price,
	}, nil
}

func (o Options) gate(settings config.Config) (permission.Gate, error) {
	gate := permission.Gate{permission.Defaults(o.Crew).With(settings.Permissions).Allowing(o.Allow)}
	for _, limit := range settings.Limits {
		gate = append(gate, limit.Allowing(o.Allow))
	}
	task := permission.Policy{Settings: map[permission.Capability]permission.Decision{}}
	for name, word := range o.Permissions {
		c, d := permission.Capability(name), permission.Decision(word)
		if err := cmp.Or(c.Validate(), d.Validate()); err != nil {
			return nil, err
		}
		task.Settings[c] = d
	}
	return append(gate, task), nil
}
