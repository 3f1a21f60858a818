// Package signin keeps a sign-in the same in its owner's file and in a task's copy.
// A refresh token may work only once, so whichever side renews it must tell the other.
//
// The copy is untrusted. Only new values of the tokens that a JSON file already has come back from it, never a setting.
package signin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/lazy"
	"github.com/axcrew/axcrew/proto/privatefile"
)

var (
	renewable = lazy.Regexp(`(?i)^(access|refresh|(access|refresh|id)_?token|last_?refresh|expir(es|y)(_?(at|in|on|date))?)$`)
	plain     = lazy.Regexp(`^[\w.+/=~:|-]+$`)
)

// owners is held while an owner's file is read and replaced.
var owners sync.Mutex

// A Copy is one of the owner's files in a sandbox's home.
type Copy struct {
	box  sandbox.Sandbox
	name string
	// own is the owner's file as it was when both sides last had the same tokens.
	own []byte
}

// Lend puts content, which the owner's home has under name, in the sandbox's.
func Lend(ctx context.Context, box sandbox.Sandbox, name string, content []byte) (*Copy, error) {
	c := &Copy{box: box, name: name}
	return c, c.give(ctx, content)
}

// Sync passes a renewal from the side that has made it to the other. If both have, the owner's stands.
func (c *Copy) Sync(ctx context.Context) error {
	if !json.Valid(c.own) {
		return nil
	}
	var inside bytes.Buffer
	if err := run(ctx, c.box, `head -c 1000000 "$HOME/$0" 2>/dev/null || true`, c.name, sandbox.Command{Stdout: &inside}); err != nil {
		return err
	}
	newer, err := c.takeBack(inside.Bytes())
	if newer == nil {
		return err
	}
	return c.give(ctx, newer)
}

// takeBack saves what the sandbox has renewed. If the owner's file has changed instead, it returns that.
func (c *Copy) takeBack(inside []byte) (newer []byte, err error) {
	owners.Lock()
	defer owners.Unlock()
	home, _ := os.UserHomeDir() // without one, the file is reported as missing
	path, err := filepath.EvalSymlinks(filepath.Join(home, c.name))
	if err != nil {
		return nil, err
	}
	own, err := os.ReadFile(path)
	if err != nil || !json.Valid(own) { // It may be half written.
		return nil, err
	}
	fields := object(own)
	if !bytes.Equal(own, c.own) && !renew(object(c.own), fields) {
		c.own = own // Only its settings have changed.
	}
	if !bytes.Equal(own, c.own) {
		return own, nil
	}
	if !renew(fields, object(inside)) {
		return nil, nil
	}
	if own, err = json.MarshalIndent(fields, "", "  "); err == nil {
		err = privatefile.Write(path, own)
	}
	if err == nil {
		c.own = own
	}
	return nil, err
}

// object is a JSON object whose values are kept as they were written. It is nil for anything else.
func object(data []byte) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(data, &fields)
	return fields
}

// renew gives the tokens and their dates in old the values that they have in fresh, and reports whether any differs.
func renew(old, fresh map[string]json.RawMessage) (changed bool) {
	for key, was := range maps.Clone(old) {
		now := fresh[key]
		if inner := object(was); inner != nil && renew(inner, object(now)) {
			old[key], _ = json.Marshal(inner)
			changed = true
		} else if renewable().MatchString(key) && isPlain(was) && isPlain(now) && !bytes.Equal(was, now) {
			old[key], changed = now, true
		}
	}
	return changed
}

// isPlain reports whether a value is a number, or a text that could be a token or a date.
func isPlain(value json.RawMessage) bool {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return plain().MatchString(text)
	}
	return json.Unmarshal(value, new(float64)) == nil
}

func (c *Copy) give(ctx context.Context, content []byte) error {
	err := Put(ctx, c.box, c.name, content)
	if err == nil {
		c.own = content
	}
	return err
}

// Put writes a file of a sandbox's home, and does not keep it in step with anything.
func Put(ctx context.Context, box sandbox.Sandbox, name string, content []byte) error {
	const script = `umask 077; f="$HOME/$0"; mkdir -p "$(dirname "$f")" && cat >"$f.new" && mv "$f.new" "$f"`
	if err := run(ctx, box, script, name, sandbox.Command{Stdin: bytes.NewReader(content)}); err != nil {
		return fmt.Errorf("%s cannot be copied into the sandbox: %w", name, err)
	}
	return nil
}

// run runs a script, with a file's name as its $0.
func run(ctx context.Context, box sandbox.Sandbox, script, name string, cmd sandbox.Command) error {
	cmd.Argv = []string{"sh", "-c", script, filepath.ToSlash(name)}
	return sandbox.Do(ctx, box, cmd)
}
