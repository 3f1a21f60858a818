package manifest

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// Amendment is what a command line changes in a workflow.
type Amendment struct {
	// Title is for a workflow that has none.
	Title string
	// Fields replace those of the task named Task, or else of the only task that has a prompt. Device adds to its labels.
	Task           string
	Fields, Device map[string]string
	// Preamble is plain text to put before that task's prompt.
	Preamble string
	// BestOf, if it is more than 1, has that many agents try the task, and a judge choose among them.
	BestOf int
}

// Amend returns a file with its workflow changed. If nothing changes, it is the same bytes, so that messages name its lines.
// The file must be valid.
func Amend(file string, data []byte, a Amendment) ([]byte, error) {
	r := &yamlfile.Report{File: file}
	d, changed := newDecoder(r), false
	docs := yamlfile.Parse(r, data, proto.MaxWorkflowBytes)
	for i := range docs {
		docs[i] = expanded(d, docs[i], 0)
		if spec := valueOf(docs[i], "spec"); valueOf(docs[i], "kind").Value == string(proto.KindWorkflow) {
			changed = a.apply(r, spec) || changed
		}
	}
	if err := refusal(r); err != nil || !changed {
		return data, err
	}
	return yaml.Dump(docs, yaml.WithV4Defaults(), yaml.WithLineWidth(-1), yaml.WithAllDocuments())
}

func (a Amendment) apply(r *yamlfile.Report, spec *yaml.Node) (changed bool) {
	if changed = valueOf(spec, "title").Value == ""; changed {
		setText(spec, map[string]string{"title": a.Title})
	}
	if len(a.Fields)+len(a.Device)+len(a.Preamble) == 0 && a.BestOf < 2 {
		return changed
	}
	tasks := slices.DeleteFunc(slices.Clone(valueOf(spec, "tasks").Content), func(t *yaml.Node) bool { return valueOf(t, "prompt").Value == "" })
	if i := slices.IndexFunc(tasks, func(t *yaml.Node) bool { return valueOf(t, "name").Value == a.Task }); i >= 0 {
		tasks = tasks[i : i+1]
	}
	if len(tasks) != 1 {
		r.Add(yamlfile.Start, "this workflow has %d tasks with a prompt, and the command is for one. Name that one %q", len(tasks), a.Task)
		return false
	}
	setText(tasks[0], a.Fields)
	if a.Preamble != "" {
		plain := strings.NewReplacer(expr.Open, "${{ '${{' }}", "\x00", "").Replace(strings.ToValidUTF8(a.Preamble, ""))
		setText(tasks[0], map[string]string{"prompt": plain + "\n\n" + valueOf(tasks[0], "prompt").Value})
	}
	if len(a.Device) > 0 {
		device := &yaml.Node{Kind: yaml.MappingNode, Content: valueOf(tasks[0], "device").Content}
		setText(device, a.Device)
		set(tasks[0], "device", device)
	}
	if a.BestOf > 1 {
		bestOf(r, spec, tasks[0], a.BestOf)
	}
	return true
}

// valueOf returns the value of a key in a mapping that has been [expanded], or an empty node.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}

func set(mapping *yaml.Node, key string, value *yaml.Node) {
	if old := valueOf(mapping, key); old.Kind != 0 {
		*old = *value
	} else {
		mapping.Content = append(mapping.Content, quoted(key), value)
	}
}

func setText(mapping *yaml.Node, values map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		set(mapping, key, quoted(values[key]))
	}
}

func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: text}
}
