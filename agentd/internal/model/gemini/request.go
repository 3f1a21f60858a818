package gemini

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// unsigned is the signature that Google prescribes for a call that another model made.
const unsigned = "skip_thought_signature_validator"

// named is the state of a call that the service gave an ID. Only such a call goes back with one.
var named = json.RawMessage(`{}`)

type request struct {
	System   content   `json:"systemInstruction"`
	Contents []content `json:"contents"`
	Tools    []tools   `json:"tools,omitempty"`
	Config   struct {
		MaxOutput int `json:"maxOutputTokens,omitempty"`
		Thinking  struct {
			Include bool   `json:"includeThoughts"`
			Level   string `json:"thinkingLevel,omitempty"`
			Budget  int    `json:"thinkingBudget,omitempty"`
		} `json:"thinkingConfig,omitzero"`
	} `json:"generationConfig"`
}

type tools struct {
	Functions []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      *string   `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Result    *function `json:"functionResponse,omitempty"`
	Image     *blob     `json:"inlineData,omitempty"`
}

type function struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Args     json.RawMessage   `json:"args,omitempty"`
	Response map[string]string `json:"response,omitempty"`
}

type blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

func (p Provider) encode(req model.Request) request {
	out := request{System: content{Parts: []part{{Text: &req.System}}}}
	out.Config.MaxOutput = req.MaxOutput
	older := strings.Contains(p.Model, "gemini-2")
	if t := &out.Config.Thinking; p.Effort != "" && older {
		t.Include, t.Budget = true, wire.Budget(p.Effort)
	} else if p.Effort != "" {
		t.Include, t.Level = true, strings.ToUpper(strings.NewReplacer("max", "high", "xhigh", "high").Replace(p.Effort))
	}
	var functions []declaration
	for _, t := range req.Tools {
		functions = append(functions, declaration{t.Name, t.Description, t.Parameters})
		out.Tools = []tools{{functions}}
	}
	e := encoder{calls: map[string]function{}, mustSign: !older}
	wire.Alternating(req.Messages, e.message, func(role model.Role, parts []part) {
		// A round's results make a turn of their own, which images and words follow.
		results := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.Result == nil })
		for _, group := range [][]part{results, slices.DeleteFunc(parts, func(p part) bool { return p.Result != nil })} {
			if len(group) > 0 {
				out.Contents = append(out.Contents, content{strings.Replace(string(role), "assistant", "model", 1), group})
			}
		}
	})
	return out
}

type encoder struct {
	// calls holds how the service knows each call so far.
	calls    map[string]function
	mustSign bool
}

func (e encoder) message(m model.Message) (parts []part) {
	if m.Role == model.ToolResult {
		result := e.calls[m.CallID]
		if result.Response = map[string]string{"output": m.Text}; m.Failed {
			result.Response = map[string]string{"error": m.Text}
		}
		parts, m.Text = []part{{Result: &result}}, ""
	}
	for _, b := range wire.Blocks(m) {
		if b.Kind == wire.Call {
			f := function{Name: b.Call.Name}
			if b.Call.State != nil {
				f.ID = b.Call.ID
			}
			if e.calls[b.Call.ID] = f; e.mustSign && m.State == nil && b.Call.ID == m.Calls[0].ID {
				b.Signature = unsigned
			}
			f.Args = wire.Arguments(b.Call)
			parts = append(parts, part{Call: &f, Signature: b.Signature})
		} else if b.Kind == wire.Text || b.Signature != "" {
			parts = append(parts, part{Text: &b.Text, Thought: b.Kind == wire.Thought, Signature: b.Signature})
		}
	}
	for _, image := range m.Images {
		parts = append(parts, part{Image: &blob{image.MediaType, image.Data}})
	}
	return parts
}
