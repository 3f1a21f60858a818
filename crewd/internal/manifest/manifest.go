// Package manifest reads the files that people write, in YAML or JSON, and turns a workflow into a plan.
//
// A file is read in three steps: into YAML nodes, then into the types of
// syntax.go, which keep every value's position, then into a [proto.Plan]. Each
// step carries on past a mistake, so that all of them are reported at once.
package manifest

import (
	"maps"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
)

const apiVersion = "ax.io/v1alpha1"

// Validate is [Plan], except that a required parameter may be left out.
func Validate(file string, data []byte, params map[string]string) (*proto.Plan, error) {
	return Plan(file, data, Arguments{Params: params, partial: true})
}

// Plan returns the plan of the Workflow or Task in data. The name of the file
// is only for messages. An error is a [*proto.Error]. Tasks of the plan share
// slices and maps, so change none in place.
func Plan(file string, data []byte, args Arguments) (*proto.Plan, error) {
	r := &report{file: file}
	d := &decoder{report: r}
	found := contents{workspaces: map[string]*document[workspace]{}}
	for _, node := range parse(r, data) {
		found.add(d, node)
	}
	var plan *proto.Plan
	switch {
	case r.stopped:
	case found.workflow != nil:
		plan = newPlanner(r, found, args).plan()
	case len(r.problems) == 0:
		r.add(start, "the file has no Workflow or Task. One starts with `apiVersion: %s` and `kind: Workflow`", apiVersion)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return plan, nil
}

// contents is what a file's documents define.
type contents struct {
	workflow   *document[workflow]
	workspaces map[string]*document[workspace]
}

// kinds says how to read each kind of document.
var kinds = map[string]func(*contents, *decoder, *yaml.Node){
	"Workflow": func(c *contents, d *decoder, n *yaml.Node) {
		c.setWorkflow(d, decodeDocument[workflow](d, n))
	},
	"Workspace": func(c *contents, d *decoder, n *yaml.Node) {
		doc := decodeDocument[workspace](d, n)
		doc.Spec.check(d.report)
		if earlier := c.workspaces[doc.Metadata.Name.value]; earlier != nil {
			d.add(doc.pos, "there is already a Workspace of this name, at line %d", earlier.line)
		}
		c.workspaces[doc.Metadata.Name.value] = doc
	},
	"Task": func(c *contents, d *decoder, n *yaml.Node) {
		doc := decodeDocument[work](d, n)
		only := task{pos: doc.pos, Name: doc.Metadata.Name, work: doc.Spec}
		c.setWorkflow(d, &document[workflow]{pos: doc.pos, Metadata: doc.Metadata, Spec: workflow{Tasks: list[task]{items: []task{only}}}})
	},
}

func (c *contents) add(d *decoder, n *yaml.Node) {
	if !d.expect(n, yaml.MappingNode, "a document") {
		return
	}
	var kind text
	for key, value := range d.pairs(n) {
		if key.Value == "kind" {
			d.decode(value, &kind, "kind")
		}
	}
	read, known := kinds[kind.value]
	switch {
	case known:
		read(c, d, n)
	case !kind.set():
		d.add(posOf(n), "the document has no kind. Start it with `apiVersion: %s` and `kind: Workflow`", apiVersion)
	default:
		d.add(kind.pos, "kind %.80q is not supported%s", kind.value, d.suggest(kind.value, maps.Keys(kinds)))
	}
}

func (c *contents) setWorkflow(d *decoder, doc *document[workflow]) {
	if c.workflow != nil {
		d.add(doc.pos, "a run has one Workflow or Task, and the file already has one at line %d. Give each a file of its own", c.workflow.line)
		return
	}
	c.workflow = doc
}

func decodeDocument[Spec any](d *decoder, n *yaml.Node) *document[Spec] {
	doc := new(document[Spec])
	d.decode(n, doc, "the document")
	if doc.APIVersion.value != apiVersion {
		d.add(doc.APIVersion.or(doc.pos), "the document needs `apiVersion: %s`", apiVersion)
	}
	if name := doc.Metadata.Name; name.set() {
		d.checkName(name)
	} else {
		d.add(doc.Metadata.or(doc.pos), "the document needs a name, as in `metadata: {name: build}`")
	}
	return doc
}
