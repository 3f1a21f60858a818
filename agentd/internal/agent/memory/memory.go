// Package memory keeps facts from one goal to the next. The history, which only
// grows, is the truth; SQLite indexes it, and can be deleted.
package memory

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxText bounds a fact, in bytes.
const MaxText = 2000

// Scope says how far a fact reaches.
type Scope string

// The scopes, from the widest.
const (
	Global  Scope = "global"
	Project Scope = "project"
	Session Scope = "session"
)

// An Owner is one user's, project's or session's memory.
type Owner struct {
	Scope Scope `json:"scope"`
	// Name tells projects or sessions apart.
	Name string `json:"owner,omitempty"`
}

// tag stands for o in the index.
func (o Owner) tag() string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(string(o.Scope)+" "+o.Name)))
}

// A Fact is something to remember.
type Fact struct {
	// ID follows from the owner and the text, so that a fact is kept only once.
	ID string `json:"id"`
	Owner
	Text string `json:"text,omitempty"`
	// Pinned facts are recalled whatever the prompt.
	Pinned bool      `json:"pinned,omitempty"`
	Time   time.Time `json:"time"`
}

// A View is the memory of some owners. It neither shows nor changes any other's.
type View struct {
	*Store
	Owners []Owner
}

// Add remembers a fact.
func (v View) Add(ctx context.Context, scope Scope, text string, pinned bool) (Fact, error) {
	i := slices.IndexFunc(v.Owners, func(o Owner) bool { return o.Scope == scope })
	text = strings.Join(strings.Fields(strings.ToValidUTF8(text, "\uFFFD")), " ")
	if i < 0 {
		return Fact{}, fmt.Errorf("there is no %s memory here", scope)
	} else if text == "" || len(text) > MaxText {
		return Fact{}, fmt.Errorf("a fact has from 1 to %d bytes of text", MaxText)
	}
	f := newFact(v.Owners[i], text)
	f.Pinned = pinned
	return f, v.append(ctx, entry{Fact: f})
}

func newFact(o Owner, text string) Fact {
	return Fact{ID: fmt.Sprintf("%.6x", sha256.Sum256([]byte(o.tag()+text))), Owner: o, Text: text, Time: time.Now().UTC()}
}

// ErrUnknown says that no owner in view has a fact.
var ErrUnknown = errors.New("there is no fact with that ID here")

// Get returns a fact, or [ErrUnknown].
func (v View) Get(ctx context.Context, id string) (Fact, error) {
	found, err := v.facts(ctx, "id = ?", id)
	if err != nil {
		return Fact{}, err
	} else if len(found) == 0 {
		return Fact{}, ErrUnknown
	}
	return found[0], nil
}

// Forget takes a fact out of memory. The history still has it.
func (v View) Forget(ctx context.Context, id string) error {
	f, err := v.Get(ctx, id)
	if err != nil {
		return err
	}
	return v.append(ctx, entry{Fact: Fact{ID: id, Owner: f.Owner, Time: time.Now().UTC()}, Forget: true})
}

// List returns the newest facts, or all if limit is negative.
func (v View) List(ctx context.Context, limit int) ([]Fact, error) {
	return v.facts(ctx, "true ORDER BY seq DESC LIMIT ?", limit)
}
