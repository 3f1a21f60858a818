package chat

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

var interrupted = model.Request{Messages: []model.Message{
	{Role: model.User, Text: "look"},
	{Role: model.Assistant, Calls: []model.Call{{ID: "call_1", Name: "view_image"}}},
	{Role: model.ToolResult, CallID: "call_1", Images: []model.Image{{MediaType: "image/png"}}},
	{Role: model.Assistant, Calls: []model.Call{{ID: "call_2", Name: "shell"}}},
	{Role: model.ToolResult, CallID: "call_2"},
	{Role: model.User, Text: "stop that"},
	{Role: model.Assistant, Text: "Stopped."},
}}

func TestMistralGetsItsOrderOfRolesAndItsIDs(t *testing.T) {
	const plain, padded = "[system user assistant tool user assistant tool user assistant]",
		"[system user assistant tool assistant user assistant tool assistant user assistant]"
	for _, c := range []struct{ provider, model, roles, id string }{
		{"mistral", "any", padded, `^[a-zA-Z0-9]{9}$`},
		{"vllm", "mistralai/Devstral-Small", padded, `^[a-zA-Z0-9]{9}$`},
		{"vllm", "qwen3", plain, `^call_1$`},
	} {
		sent := Provider{Name: c.provider, Service: wire.Service{Model: c.model}}.encode(interrupted).Messages
		var roles []model.Role
		for _, m := range sent {
			roles = append(roles, m.Role)
		}
		if id := sent[2].ToolCalls[0].ID; fmt.Sprint(roles) != c.roles || id != sent[3].ToolCallID || !regexp.MustCompile(c.id).MatchString(id) {
			t.Errorf("%s/%s: %v, with the call %s answered as %s", c.provider, c.model, roles, id, sent[3].ToolCallID)
		}
	}
}

func TestDeepSeekGetsReasoningOnEveryReply(t *testing.T) {
	for i, m := range (Provider{Name: "deepseek"}).encode(interrupted).Messages {
		if (m.ReasoningContent != nil) != (m.Role == model.Assistant) {
			t.Errorf("message %d, from %s, has reasoning_content %v", i, m.Role, m.ReasoningContent)
		}
	}
}
