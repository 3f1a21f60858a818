package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// maxDocuments bounds the documents of a file.
const maxDocuments = 1000

// Saved is the resources that a gateway has.
type Saved interface {
	// Source returns what [Read] made of a resource.
	Source(proto.Ref) (string, bool)
	Names(kind proto.Kind, atespace string) []string
}

// contents is what a file's documents define, and what they can name.
type contents struct {
	*yamlfile.Report
	args  Arguments
	all   []*item
	byRef map[proto.Ref]*item
}

// item is a document. Of its specs, the one that goes with its kind is set.
type item struct {
	proto.Ref
	pos
	node     *yaml.Node
	metadata metadata

	// A Task has a workflow too, of one task.
	workflow  *workflow
	suspend   boolean
	workspace *workspace
	gateway   *gateway
	model     *model
	schedule  *schedule
	trigger   *trigger
}

// kinds says how to read each kind of document.
var kinds = map[string]func(*yamlfile.Decoder, *item){
	"Workflow": func(d *yamlfile.Decoder, it *item) { it.workflow = &decodeDocument[workflow](d, it).Spec },
	"Schedule": func(d *yamlfile.Decoder, it *item) { it.schedule = &decodeDocument[schedule](d, it).Spec },
	"Trigger":  func(d *yamlfile.Decoder, it *item) { it.trigger = &decodeDocument[trigger](d, it).Spec },
	"Task": func(d *yamlfile.Decoder, it *item) {
		doc := decodeDocument[loneTask](d, it)
		only := task{pos: doc.pos, Name: doc.Metadata.Name, work: doc.Spec.work}
		only.settings = cmp.Or(only.settings, noSettings)
		only.idle = !only.needsDevice() && (only.Image.Given() || only.Debug.value || only.Workspaces.Given())
		if strings.HasPrefix(only.Name.value, "run_") {
			d.Add(only.Name.pos, "a Task's name cannot start with run_, which commands take for a run's ID")
		}
		it.workflow, it.suspend = &workflow{Tasks: taskList{items: []task{only}}}, doc.Spec.Suspend
	},
	"Workspace": func(d *yamlfile.Decoder, it *item) {
		it.workspace = &decodeDocument[workspace](d, it).Spec
		it.workspace.check(d.Report)
	},
	"Gateway": func(d *yamlfile.Decoder, it *item) {
		it.gateway = &decodeDocument[gateway](d, it).Spec
		it.gateway.check(d.Report)
	},
	"Model": func(d *yamlfile.Decoder, it *item) {
		doc := decodeDocument[model](d, it)
		it.model = &doc.Spec
		it.model.check(d, doc.pos)
	},
}

func readContents(r *yamlfile.Report, data []byte, args Arguments) *contents {
	c, d := &contents{Report: r, args: args, byRef: map[proto.Ref]*item{}}, newDecoder(r)
	for i, node := range yamlfile.Parse(r, data, proto.MaxWorkflowBytes) {
		if i == maxDocuments {
			r.Refuse(yamlfile.PosOf(node), "the file has more than the limit of %d documents", maxDocuments)
			break
		}
		c.read(d, node)
	}
	return c
}

func (c *contents) read(d *yamlfile.Decoder, n *yaml.Node) {
	if !d.Expect(n, yaml.MappingNode, "a document") {
		return
	}
	var kind text
	for key, value := range d.Pairs(n) {
		if key.Value == "kind" {
			d.Decode(value, &kind, "kind")
		}
	}
	read, known := kinds[kind.value]
	switch {
	case !kind.Given():
		d.Add(yamlfile.PosOf(n), "the document has no kind. Start it with `apiVersion: %s` and `kind: Workflow`", apiVersion)
	case !known:
		d.Add(kind.pos, "kind %.80q is not supported%s", kind.value, d.Suggest(kind.value, maps.Keys(kinds)))
	default:
		it := &item{pos: yamlfile.PosOf(n), node: n}
		read(d, it)
		meta := it.metadata
		it.Ref = proto.Ref{Kind: proto.Kind(kind.value), Name: meta.Name.value, Atespace: cmp.Or(meta.Atespace.value, c.args.Atespace, proto.DefaultAtespace)}
		checkName(d.Report, text{meta.Atespace.Or(it.pos), it.Atespace})
		if earlier := c.byRef[it.Ref]; earlier != nil && it.Name != "" {
			d.Add(it.pos, "there is already a %s of this name, at line %d", it.Kind, earlier.Line())
			return
		}
		c.all, c.byRef[it.Ref] = append(c.all, it), it
	}
}

// decodeDocument also sets the item's metadata.
func decodeDocument[Spec any](d *yamlfile.Decoder, it *item) *document[Spec] {
	doc := new(document[Spec])
	d.Decode(it.node, doc, "the document")
	if doc.APIVersion.value != apiVersion {
		d.Add(doc.APIVersion.Or(doc.pos), "the document needs `apiVersion: %s`", apiVersion)
	}
	if name := doc.Metadata.Name; name.Given() {
		checkName(d.Report, name)
	} else {
		d.Add(doc.Metadata.Or(doc.pos), "the document needs a name, as in `metadata: {name: build}`")
	}
	it.metadata = doc.Metadata
	return doc
}

// runnable returns the Tasks, and the Workflows that no other of the file uses. If each is used, they form a circle, and it returns the first.
func (c *contents) runnable() []*item {
	all := slices.DeleteFunc(slices.Clone(c.all), func(it *item) bool { return it.workflow == nil })
	used := map[proto.Ref]bool{}
	for _, it := range all {
		for i := range it.workflow.Tasks.items {
			if uses := it.workflow.Tasks.items[i].Uses; uses.Given() {
				used[proto.Ref{Kind: proto.KindWorkflow, Atespace: it.Atespace, Name: uses.value}] = true
			}
		}
	}
	return either(slices.DeleteFunc(slices.Clone(all), func(it *item) bool { return used[it.Ref] }), all[:min(len(all), 1)])
}

// scope is what the tasks of one atespace can name.
type scope struct {
	*contents
	atespace string
}

// find returns the file's own resource, or else the saved one, or nil.
func (s scope) find(kind proto.Kind, name string) *item {
	ref := proto.Ref{Kind: kind, Atespace: s.atespace, Name: name}
	if it, known := s.byRef[ref]; known || s.args.Saved == nil {
		return it
	}
	s.byRef[ref] = nil
	if source, saved := s.args.Saved.Source(ref); saved {
		// It was checked, and its warnings were given, when it was saved.
		s.byRef[ref] = readContents(&yamlfile.Report{}, []byte(source), Arguments{Atespace: s.atespace}).byRef[ref]
	}
	return s.byRef[ref]
}

// require is [scope.find] for a name that must exist.
func (s scope) require(kind proto.Kind, name text, at pos) *item {
	it := s.find(kind, name.value)
	switch {
	case it != nil:
	case s.args.offline && name.value != "":
		s.Warn(name.Or(at), "the file has no %s named %.80q, so the gateway must have one", kind, name.value)
	default:
		var names []string
		if s.args.Saved != nil {
			names = s.args.Saved.Names(kind, s.atespace)
		}
		for _, other := range s.all {
			if other.Kind == kind && other.Atespace == s.atespace && !slices.Contains(names, other.Name) {
				names = append(names, other.Name)
			}
		}
		advice := cmp.Or(s.Suggest(name.value, slices.Values(names)), ". Add it to this file, or save it first with `axcrew apply -f`")
		if s.atespace != proto.DefaultAtespace {
			advice = " in the atespace " + s.atespace + advice
		}
		s.Add(name.Or(at), "there is no %s named %.80q%s", kind, name.value, advice)
	}
	return it
}

// reference names a resource. It is written as the name alone, or as a mapping.
type reference struct {
	pos
	Name text `json:"name"`
	// explicit is whether it is a mapping.
	explicit bool
}

func (ref *reference) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	ref.explicit = n.Kind == yaml.MappingNode
	ref.pos = decodeShorthand(d, n, what, ref, &ref.Name)
}
