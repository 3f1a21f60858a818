// Package outside knows the outside agents of a device: which its owner lends to the crew, what each is given, and how it is started.
package outside

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/device/relay"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// A Member is an agent that is built in or in the settings. A built-in one's entry is filled in.
type Member struct {
	config.Agent
	Name string
	Choice
	// Relayed says that the daemon passes its model requests on, and so can hold it to a budget.
	Relayed bool

	// builtIn is zero for an agent that is not. An entry with its own command takes only the variables.
	builtIn builtIn
}

// A Choice is what an owner has decided about an agent.
type Choice struct {
	Enabled bool `json:"enabled"`
	// SignIn lends a built-in agent's own sign-in, in place of a key.
	SignIn bool `json:"signIn,omitempty"`
}

// Roster returns the agents, by name. One that is in the settings is enabled, until its owner chooses otherwise.
func Roster(c config.Config) (all []Member, err error) {
	choices, err := choicesIn(c.Home).Read()
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Clone(config.BuiltInAgents), maps.Keys(c.Agents))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		choice, chosen := choices.Agents[name]
		if !chosen {
			_, choice.Enabled = c.Agents[name]
		}
		all = append(all, MemberFor(c, name, choice))
	}
	return all, nil
}

// MemberFor returns an agent of the roster as it would be after a choice.
func MemberFor(c config.Config, name string, choice Choice) Member {
	m := Member{Agent: c.Agents[name], Name: name, Choice: choice}
	if len(m.Command) > 0 {
		for _, b := range builtIns {
			if b.command[0] == filepath.Base(m.Command[0]) {
				m.builtIn.env = b.env
			}
		}
		m.SignIn, m.Relayed = false, m.Provider != ""
		return m
	}
	b := builtIns[name]
	m.builtIn, m.Command, m.Mode = b, b.command, cmp.Or(m.Mode, b.mode)
	if m.SignIn = m.SignIn && b.signIn != ""; m.SignIn {
		m.Files, m.Egress = slices.Concat(m.Files, []string{b.signIn}), slices.Concat(m.Egress, b.signInHosts)
	} else {
		m.Relayed, m.Provider = true, cmp.Or(m.Provider, b.provider)
	}
	return m
}

func (m Member) isBuiltIn() bool { return m.builtIn.npm != "" }

// Title is the name that its makers give it, if it is built in.
func (m Member) Title() string { return cmp.Or(m.builtIn.title, m.Name) }

// Install returns the command that installs it, or "" if that is not known.
func (m Member) Install() string {
	if !m.isBuiltIn() {
		return ""
	}
	return "npm install -g " + m.builtIn.npm
}

// SignInFile returns where, in its owner's home, its own login is kept. It is "" if that cannot be lent.
func (m Member) SignInFile() string { return m.builtIn.signIn }

// Endpoint returns where the requests of a relayed agent go.
func (m Member) Endpoint(c config.Config) (config.Endpoint, error) {
	choice := config.Choice{Provider: m.Provider, Model: m.Model}
	if takesDefault := m.isBuiltIn() && m.builtIn.provider == ""; !takesDefault {
		choice.Model = cmp.Or(choice.Model, "any") // each request names its own
	}
	e, err := c.Endpoint(choice)
	if err != nil {
		return e, err
	} else if api := m.builtIn.api; api != "" && api != e.API {
		return e, fmt.Errorf("%s needs a provider with api: %s, and %s has %s", m.Title(), api, e.Provider, e.API)
	}
	return e, relay.Check(e)
}

const choicesFormat = 1

type savedChoices struct {
	Format int               `json:"format"`
	Agents map[string]Choice `json:"agents"`
}

func choicesIn(home string) privatefile.JSON[savedChoices] {
	return privatefile.JSON[savedChoices]{Path: filepath.Join(home, "agents.json"), Format: choicesFormat, Remedy: "Delete it, and enable your agents again"}
}

// Choose saves a choice in an AX_HOME. A running daemon notices it within a heartbeat.
func Choose(ctx context.Context, home, name string, choice Choice) error {
	return choicesIn(home).Update(ctx, func(saved *savedChoices) error {
		if saved.Agents == nil {
			saved.Agents = map[string]Choice{}
		}
		saved.Format, saved.Agents[name] = choicesFormat, choice
		return nil
	})
}
