// Package tool says what a tool is. A tool never asks for permission itself: it
// turns arguments into a [Plan], and the agent loop decides whether and when that runs.
package tool

import (
	"context"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/proto/acp"
)

// A Tool is something that the model can call.
type Tool struct {
	model.Tool
	// Alias is a second name, which works but is not offered.
	Alias string
	// Plan has no side effects. Its error is told to the model.
	Plan func(arguments string) (Plan, error)
}

// A Plan is a call that is ready to run.
type Plan struct {
	// Title is for people.
	Title string
	Kind  acp.ToolKind
	// Subject is the exact command, paths or address, for whoever approves the call.
	Subject string
	Needs   []permission.Need
	Effects Effects
	// Repeatable says that a call that was interrupted can simply be run again.
	Repeatable bool
	// Patient says that the call waits a good while for something else, so that the same result again is no sign of being stuck.
	Patient bool
	// Preview, if set, returns the change as a unified diff. With an error, the
	// call would fail as things stand, and the diff only shows its intent.
	Preview func() (string, error)
	// Run's error is told to the model, unless it is a [Halt].
	Run func(ctx context.Context, env Env) (Result, error)
}

// Effects say which calls must not overlap. The zero value is the safe one: anything may happen.
type Effects struct {
	Scope Scope
	// Reads and Writes are paths in the workspace. A folder includes all that is in it.
	Reads, Writes []string
}

// Scope is how much is known of a call's effects.
type Scope int

const (
	// Anything runs alone.
	Anything Scope = iota
	// Listed touches only Reads and Writes.
	Listed
	// Delegated acts only through other agents' calls.
	Delegated
	// Waiting only waits, so it takes nobody's turn.
	Waiting
)

// Env is what a running call may know.
type Env struct {
	// Key names this one call, across restarts too.
	Key string
	// Room is how many bytes of the result the model will see at once.
	Room int
	// Mask is for a tool that cuts text itself. Every result is masked afterwards.
	Mask Mask
	// Allowed reports whether a need that turns up on the way may go ahead without asking.
	Allowed func(permission.Need) bool
	// Hidden reports whether a rule keeps a file from being read in passing.
	Hidden func(path string) bool
}

// A Result is what the model is told.
type Result struct {
	Text   string
	Images []model.Image
	Failed bool
}

// A Halt is a fault that the model can do nothing about. It suspends the goal.
type Halt struct{ Err error }

func (h Halt) Error() string { return h.Err.Error() }
func (h Halt) Unwrap() error { return h.Err }
