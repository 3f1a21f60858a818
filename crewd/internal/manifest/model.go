package manifest

import (
	"cmp"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

type model struct {
	pos
	Provider   text           `json:"provider" jsonschema:"A provider, as devices name it. Its address is the device's to set."`
	Model      text           `json:"model" jsonschema:"The model, as its provider names it."`
	SecretKey  keyRef         `json:"secretKey,omitzero" jsonschema:"A secret that the device holds. The default is the provider's own key."`
	Parameters dict[anything] `json:"parameters,omitzero" jsonschema:"maxTokens and systemInstruction. Others are accepted, and have no effect."`

	SecretKeyRef keyRef `json:"secretKeyRef,omitzero" jsonschema:"Another spelling of secretKey."`
	APIKey       struct {
		SecretKeyRef keyRef `json:"secretKeyRef"`
	} `json:"apiKey,omitzero" jsonschema:"Another spelling of secretKey."`

	spec proto.ModelSpec
}

// keyRef is a secret, or one word for both its name and its key.
type keyRef struct{ secretRef }

func (k *keyRef) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if n.Kind == yaml.MappingNode {
		d.DecodeFields(n, &k.secretRef, what)
		return
	}
	k.Name.Decode(d, n, what)
	k.pos, k.Key = yamlfile.PosOf(n), k.Name
}

// check also works out the model's spec.
func (m *model) check(d *yamlfile.Decoder, at pos) {
	if m.Provider.value == "" || m.Model.value == "" {
		d.Add(m.Or(at), "a Model needs spec.provider and spec.model")
	}
	m.spec = proto.ModelSpec{Provider: m.Provider.value, Name: m.Model.value}
	switch key := cmp.Or(m.SecretKey, m.SecretKeyRef, m.APIKey.SecretKeyRef); {
	case !key.Given():
	case !key.Name.Given() || !key.Key.Given():
		d.Add(key.pos, "secretKey needs `{name: NAME, key: KEY}`")
	default:
		checkName(d.Report, key.Name)
		checkName(d.Report, key.Key)
		m.spec.Key = &proto.SecretRef{Name: key.Name.value, Key: key.Key.value}
	}
	for _, e := range m.Parameters.entries {
		switch name := e.key.value; {
		case !e.value.Given():
		case name == "maxTokens" || name == "maxOutputTokens":
			var most count
			d.Decode(e.value.node, &most, name)
			m.spec.MaxTokens = int(most.value)
		case name == "systemInstruction":
			var instruction text
			d.Decode(e.value.node, &instruction, name)
			m.spec.SystemInstruction = instruction.value
		default:
			d.Warn(e.key.pos, "spec.parameters.%.80s has no effect: only maxTokens and systemInstruction reach the model", name)
		}
	}
}

// modelOf returns the Model that a task names, or nil if it names none, or one of a device's own.
func (s scope) modelOf(t *task) *proto.ModelSpec {
	var it *item
	if t.Model.explicit {
		it = s.require(proto.KindModel, t.Model.Name, t.Model.pos)
	} else if t.Model.Given() {
		it = s.find(proto.KindModel, t.Model.Name.value)
	}
	if it == nil {
		return nil
	}
	return &it.model.spec
}
