// Package agent is the loop: ask the model, run the tools that it calls, and
// ask again until it answers. Every step is taken from the session's state and
// saved to it, so starting and carrying on after a crash are the same code.
package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// Config is all that an agent is made of.
type Config struct {
	Model model.Model
	// System is the system prompt. It never changes, so that providers can cache it.
	System string
	Tools  []tool.Tool
	// OwnTools are for the agent alone, and not for its subagents.
	OwnTools []tool.Tool
	// Toolbox holds the tools that come and go.
	Toolbox Toolbox
	// Brief returns what the model should know along with a new goal's prompt.
	Brief func(ctx context.Context, prompt string) string
	Gate  permission.Gate
	Host
	Budget Budget
	// Unattended waits for a model that is busy or cannot be reached, and holds the whole
	// session to the Budget, rather than each call of Run or Resume.
	Unattended bool
	// Concurrency is the most calls that run at once, those of subagents included.
	Concurrency int
	// MaxDepth is how deep subagents may nest; 0 turns them off.
	MaxDepth int
	// MaxSubagents is the most that work at once.
	MaxSubagents int
}

// A Toolbox has more tools than it offers at one time. It is safe for concurrent use.
type Toolbox interface {
	Offered() []model.Tool
	Find(name string) (tool.Tool, bool)
}

// An Agent works on one session's goals, one at a time.
type Agent struct {
	*family
	// Model is the family's, or its fallback once that has taken over.
	Model   model.Model
	session *session.Session
	gate    permission.Gate
	depth   int
	// offered is what the model is shown; tools also has the aliases.
	offered []model.Tool
	tools   map[string]tool.Tool
}

// A family is what an agent shares with its subagents.
type family struct {
	Config
	// root holds the grants and the spending of all.
	root *session.Session
	// lease gives a running call one unit, or all if its effects are unknown.
	lease *semaphore.Weighted
	// slots gives a working subagent one unit.
	slots   *semaphore.Weighted
	meter   meter
	updates sync.Mutex
	// blind is set once the model has refused images.
	blind        atomic.Bool
	toldOfWindow atomic.Bool
}

// New returns an agent for s, which stays the caller's to close.
func New(cfg Config, s *session.Session) *Agent {
	cfg.Concurrency = max(cfg.Concurrency, 1)
	f := &family{
		Config: cfg,
		root:   s,
		lease:  semaphore.NewWeighted(int64(cfg.Concurrency)),
		slots:  semaphore.NewWeighted(int64(max(cfg.MaxSubagents, 1))),
	}
	return f.member(s, cfg.Gate, 0)
}

func (f *family) member(s *session.Session, gate permission.Gate, depth int) *Agent {
	a := &Agent{family: f, Model: f.Model, session: s, gate: gate, depth: depth, tools: map[string]tool.Tool{}}
	tools := append(slices.Clone(f.Tools), a.outputTool())
	if depth == 0 {
		tools = append(append(tools, a.questionTool()), f.OwnTools...)
	}
	if depth < f.MaxDepth {
		tools = append(tools, a.subagentTool())
	}
	for _, t := range tools {
		a.offered = append(a.offered, t.Tool)
		a.tools[t.Name], a.tools[cmp.Or(t.Alias, t.Name)] = t, t
	}
	return a
}

// Offered returns the tools that the model is shown.
func (a *Agent) Offered() []model.Tool { return slices.Concat(a.offered, a.Toolbox.Offered()) }

func (a *Agent) find(name string) (tool.Tool, bool) {
	if t, ok := a.tools[name]; ok {
		return t, true
	}
	return a.Toolbox.Find(name)
}

// Run works on a prompt until the model answers, and returns the answer.
//
// If the prompt's key is known to the session, Run carries on with that goal,
// or returns the answer that it already has. Any other prompt begins a new goal.
//
// After an error, which may be ctx's cause or a [*LimitError], the goal is
// suspended with all its finished work saved.
func (a *Agent) Run(ctx context.Context, p session.Prompt) (string, error) {
	goal, known := a.session.Goal(p.Key)
	if known && !goal.Status.Open() {
		return outcome(goal)
	}
	if !known {
		p.Brief = a.Mask.Apply(strings.TrimSpace(p.Brief + "\n" + a.Brief(ctx, p.Text)))
		if err := a.session.Append(session.Record{Goal: &p}); err != nil {
			return "", err
		}
		a.echo(p)
	}
	return a.Resume(ctx)
}

// Steer saves a message for the model's next request. It may be called at any
// time. A message whose key the session has seen is dropped.
func (a *Agent) Steer(p session.Prompt) error {
	return a.session.Append(session.Record{Steer: &p})
}

// Notice tells the host something that is no part of the conversation.
func (a *Agent) Notice(text string) { a.say(acp.Notice, text) }

func (a *Agent) emit(u acp.Update) {
	if a.Update == nil {
		return
	}
	if a.depth > 0 {
		u.Subagent = a.session.ID
	}
	a.updates.Lock()
	defer a.updates.Unlock()
	a.Update(u)
}

// echo reports a user's message that has entered the conversation.
func (a *Agent) echo(p session.Prompt) {
	if a.depth == 0 {
		a.emit(acp.Update{Kind: acp.UserMessageChunk, Text: p.Text, Key: p.Key})
	}
}

// say leaves out a subagent's words, so that each kind of chunk is a single stream.
func (a *Agent) say(kind acp.Kind, text string) {
	if a.depth == 0 || kind == acp.Notice {
		a.emit(acp.Update{Kind: kind, Text: text})
	}
}
