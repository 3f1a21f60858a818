package crewtest

import (
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Manifest returns a document whose spec is one line of YAML.
func Manifest(kind proto.Kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: ax.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec)
}

// StartApply starts `ax apply` on the documents.
func (c *Crew) StartApply(documents ...string) *Process {
	c.t.Helper()
	return c.StartWithInput(strings.Join(documents, ""), "ax", "apply", "-f", "-")
}

// Apply saves the documents, and returns what `ax apply` prints.
func (c *Crew) Apply(documents ...string) string {
	c.t.Helper()
	p := c.StartApply(documents...)
	p.Expect(0)
	return strings.TrimSpace(p.Stdout.String())
}

// Get returns a saved resource, as `ax get` prints it.
func (c *Crew) Get(kind, name string) proto.Resource {
	c.t.Helper()
	return Decode[proto.Resource](c.t, c.Run("ax", "get", kind, name, "-o", "json"))
}

// RunOf returns the run of an applied Task.
func (c *Crew) RunOf(task string) *Run {
	c.t.Helper()
	return &Run{c.Get("task", task).Status.ID, c}
}
