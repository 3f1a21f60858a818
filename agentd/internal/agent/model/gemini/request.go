package gemini

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"google.golang.org/genai"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// unsigned is the signature that Google prescribes for a call that another model
// made, "skip_thought_signature_validator", in the other alphabet of base 64.
const unsigned = "skip/thought/signature/validator"

// named is the state of a call that the service gave an ID. Only such a call goes back with one.
var named = json.RawMessage(`{}`)

// older reports whether the model is from before levels of thought and required signatures.
func (p Provider) older() bool { return strings.Contains(p.Model, "gemini-2") }

func (p Provider) settings(req model.Request) *genai.GenerateContentConfig {
	out := &genai.GenerateContentConfig{
		SystemInstruction: &genai.Content{Parts: []*genai.Part{{Text: req.System}}}, MaxOutputTokens: int32(min(req.MaxOutput, math.MaxInt32)),
	}
	switch {
	case req.Effort != "" && p.older():
		out.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true, ThinkingBudget: new(int32(wire.Budget(req.Effort)))}
	case req.Effort != "":
		level := strings.ToUpper(strings.NewReplacer("max", "high", "xhigh", "high").Replace(req.Effort))
		out.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevel(level)}
	case strings.HasPrefix(p.Model, "gemini-") && !p.older(): // They think anyway, in silence unless asked.
		out.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true}
	}
	var functions []*genai.FunctionDeclaration
	for _, t := range req.Tools {
		functions = append(functions, &genai.FunctionDeclaration{Name: t.Name, Description: t.Description, ParametersJsonSchema: t.Parameters})
		out.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	return out
}

func (p Provider) contents(req model.Request) (contents []*genai.Content) {
	e := encoder{calls: map[string]genai.FunctionCall{}, mustSign: !p.older()}
	wire.Alternating(req.Messages, e.message, func(role model.Role, parts []*genai.Part) {
		// A round's results make a turn of their own, which images and words follow.
		results := slices.DeleteFunc(slices.Clone(parts), func(p *genai.Part) bool { return p.FunctionResponse == nil })
		for _, group := range [][]*genai.Part{results, slices.DeleteFunc(parts, func(p *genai.Part) bool { return p.FunctionResponse != nil })} {
			if len(group) > 0 {
				contents = append(contents, &genai.Content{Role: strings.Replace(string(role), "assistant", genai.RoleModel, 1), Parts: group})
			}
		}
	})
	return contents
}

type encoder struct {
	// calls holds how the service knows each call so far.
	calls    map[string]genai.FunctionCall
	mustSign bool
}

func (e encoder) message(m model.Message) (parts []*genai.Part) {
	if m.Role == model.ToolResult {
		call, key := e.calls[m.CallID], "output"
		if m.Failed {
			key = "error"
		}
		result := genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{key: m.Text}}
		parts, m.Text = []*genai.Part{{FunctionResponse: &result}}, ""
	}
	for _, b := range wire.Blocks(m) {
		part := genai.Part{Text: b.Text, Thought: b.Kind == wire.Thought}
		if b.Kind == wire.Call {
			call := genai.FunctionCall{Name: b.Call.Name}
			if b.Call.State != nil {
				call.ID = b.Call.ID
			}
			if e.calls[b.Call.ID] = call; e.mustSign && m.State == nil && b.Call.ID == m.Calls[0].ID {
				b.Signature = unsigned
			}
			_ = json.Unmarshal(wire.Arguments(b.Call), &call.Args) // Only a number out of range is left out.
			part.FunctionCall = &call
		} else if b.Text == "" || (part.Thought && b.Signature == "") {
			continue // The SDK would send empty text as a part with no content, and only a call must have its signature.
		}
		part.ThoughtSignature, _ = base64.StdEncoding.DecodeString(b.Signature)
		parts = append(parts, &part)
	}
	for _, image := range m.Images {
		parts = append(parts, genai.NewPartFromBytes(image.Data, image.MediaType))
	}
	return parts
}
