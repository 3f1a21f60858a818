// Package harness puts an agent together from settings, a sandbox and a session.
// Every front end starts here.
package harness

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
	"github.com/axcrew/axcrew/agentd/internal/agent/memory"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/skill"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/browser"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/files"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/find"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/shell"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/web"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/acp"
)

// The most bytes of a request that go to listing skills and MCP tools, however large the window.
const maxSkillList, maxServerTools = 12 << 10, 96 << 10

// Options describe an agent, wherever it works. Config is required.
type Options struct {
	// Config is the user's. The project's is found and added to it.
	Config config.Config
	// SessionID names the session to begin or carry on with. If empty, a new one is made up.
	SessionID string
	Model     config.Choice
	// Instruction is added to the system prompt.
	Instruction string
	Budget      agent.Budget
	Confinement Confinement
	// Allow lists capabilities that need not ask. It lifts no deny and no rule.
	Allow []permission.Capability
	// Permissions, as in {"shell": "ask"}, can only tighten the settings.
	Permissions map[string]string
	// Planning forbids all that could change something, and asks for a plan instead.
	Planning bool
	// Subagents can only lower the settings.
	Subagents config.Subagents
	// Depth is how many agents have delegated on the way to this one. It counts against Subagents.
	Depth int
	// Tools are further ones, which subagents do not get. Nor do they get that of
	// Delegation, which is given the limit on subagents at once, if that on their depth allows any.
	Tools      []tool.Tool
	Delegation func(concurrency int) tool.Tool
	// MCPServers are added to those of the settings, and win a clash of names.
	MCPServers map[string]config.MCPServer
	// Skills are further folders of skills, which win a clash of names. Their files must stay open as long as the harness.
	Skills []skill.Folder
	// WatchBrowser, if set, is shown the tabs after each use of the browser.
	WatchBrowser func(browser.View)
	agent.Host
}

// A Harness is an agent with its session open.
type Harness struct {
	*agent.Agent
	Session *session.Session
	shell   *shell.Shell
	browser *browser.Browser
	servers *mcp.Toolbox
	memory  memory.View
	project project
}

// Sessions returns the store of the user's sessions.
func Sessions(c config.Config) session.Store {
	return session.Store{Dir: filepath.Join(c.Home, "sessions")}
}

// A site is all that differs between the user's own folder and a crew task.
type site struct {
	project project
	// dir is recorded in the session.
	dir string
	// unattended allows writes and commands by default, waits for a model that cannot
	// be reached, and holds the whole session to its budget, across restarts and goals.
	unattended bool
	sandbox    sandbox.Sandbox
	reach      func(host string, port int) error
	memories   []memory.Owner
	servers    func(Options, config.Config) map[string]*mcp.Server
}

// open makes no network call, and runs nothing. It takes over the site's project.
func (o Options) open(at site) (_ *Harness, err error) {
	project := at.project
	defer func() {
		if err != nil {
			project.close()
		}
	}()
	settings, err := o.settingsIn(project)
	if err != nil {
		return nil, err
	}
	// Skills and catalogs are read while the session waits for the disk.
	findSkills := sync.OnceValue(func() skill.Set { return enabled(o.skills(settings, project)) })
	go findSkills()
	defer findSkills()
	m, err := o.model(settings)
	if err != nil {
		return nil, err
	}
	gate, err := o.gate(settings, at.unattended)
	if err != nil {
		return nil, err
	}
	h := &Harness{project: project}
	// Each kind of extension gets a share of the window, in bytes.
	eighth := m.Window / 8 * model.BytesPerToken
	// Servers give notices while calls run, and the agent delivers updates one at a time.
	running := o
	running.Host = noticing(func(text string) { h.Notice(text) })
	h.servers = mcp.NewToolbox(running.enabledServers(at.servers(running, settings)), min(eighth, maxServerTools))
	var catalogs sync.WaitGroup
	catalogs.Go(func() { h.servers.Offered() })
	defer catalogs.Wait()
	box, workspace := at.sandbox, tool.WorkspaceOf(at.sandbox)
	s, err := Sessions(settings).Open(cmp.Or(o.SessionID, session.NewID()), session.Header{Dir: at.dir})
	if err != nil {
		return nil, err
	}
	sh, subagents := shell.New(box), settings.Subagents.Within(o.Subagents)
	tools := slices.Concat(sh.Tools(), files.Tools(workspace), find.Tools(workspace), []tool.Tool{web.Tool(settings.Web.Search, at.reach)})
	skills := findSkills()
	if len(skills) > 0 {
		tools = append(tools, skills.Tool(workspace, min(eighth/4, maxSkillList)))
	}
	h.Session, h.shell, h.memory = s, sh, memoryOf(o.Config, at.memories, s.ID)
	tools = append(tools, h.memory.Tool(o.Mask))
	program := browser.Program()
	h.browser = browser.New(box, program, o.WatchBrowser)
	if program != "" {
		tools = append(tools, h.browser.Tool())
	}
	depth := subagents.MaxDepth() - o.Depth
	if o.Delegation != nil && depth > 0 {
		o.Tools = append(slices.Clip(o.Tools), o.Delegation(subagents.Concurrency.Limit()))
	}
	h.Agent = agent.New(agent.Config{
		Model:        m,
		System:       strings.TrimSuffix(o.systemPrompt(o.instructions(settings, project), workspace.Root, m.Window)+"\n\n"+o.Instruction, "\n\n"),
		Tools:        tools,
		OwnTools:     o.Tools,
		Toolbox:      h.servers,
		Brief:        h.briefing(skills, eighth),
		Gate:         gate,
		Host:         o.Host,
		Budget:       o.Budget,
		Unattended:   at.unattended,
		Concurrency:  settings.Tools.Concurrency.Limit(),
		MaxDepth:     depth,
		MaxSubagents: subagents.Concurrency.Limit(),
	}, s)
	return h, nil
}

// Close stops MCP servers and background jobs, and releases the session. Run must have returned.
func (h *Harness) Close() error {
	h.servers.Close()
	h.browser.Close()
	h.shell.Close()
	h.memory.Close()
	h.project.close()
	return h.Session.Close()
}

func noticing(notice func(string)) agent.Host {
	return agent.Host{Update: func(u acp.Update) { notice(u.Text) }}
}

func (o Options) notice(text string) {
	if o.Update != nil {
		o.Update(acp.Update{Kind: acp.Notice, Text: text})
	}
}

func (o Options) gate(settings config.Config, unattended bool) (permission.Gate, error) {
	gate := permission.Gate{permission.Defaults(unattended).With(settings.Permissions).Allowing(o.Allow)}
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
	if o.Planning {
		gate = append(gate, permission.ReadOnly)
	}
	return append(gate, task), nil
}
