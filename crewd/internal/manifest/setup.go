package manifest

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// setup is written as its script alone, or as a mapping.
type setup struct {
	pos
	*setupFields
}

type setupFields struct {
	Run    text  `json:"run" jsonschema:"A script. An empty one undoes a default."`
	Key    words `json:"key,omitzero" jsonschema:"Globs of files, such as a lock file. It runs again when one of them changes."`
	Egress words `json:"egress,omitzero" jsonschema:"The hosts that it may reach. The task's do not count."`
	Env    env   `json:"env,omitzero" jsonschema:"Its variables. The task's do not count."`
}

func (s *setup) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	s.setupFields = new(setupFields)
	s.pos = decodeShorthand(d, n, what, s.setupFields, &s.Run)
}

func (s *setup) check(r *yamlfile.Report) {
	if !s.Given() {
		return
	}
	if !s.Run.Given() {
		r.Add(s.pos, "setup needs a script, as in `setup: npm ci` or `setup: {run: npm ci}`")
	}
	for _, v := range slices.Concat([]text{s.Run}, s.Key.items, s.Egress.items, textsOf(&s.Env)) {
		if hasExpression(v) {
			r.Add(v.pos, "${{ }} is not allowed in setup, whose result serves other runs too")
		}
	}
	checkGlobs(r, s.Key.items)
	checkHosts(r, s.Egress.items)
}

func (s *setup) parsed() any {
	if s.Run.value == "" {
		return (*proto.Setup)(nil)
	}
	return &proto.Setup{Run: s.Run.value, Key: values(s.Key.items), Egress: values(s.Egress.items), Env: s.Env.spec()}
}
