package chat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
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

type sentMessage struct {
	Role       model.Role
	ToolCalls  []struct{ ID string } `json:"tool_calls"`
	ToolCallID string                `json:"tool_call_id"`
	reasoning
}

func sentBy(t *testing.T, p Provider) (sent []sentMessage) {
	if data, err := json.Marshal(p.encode(interrupted).Messages); err != nil || json.Unmarshal(data, &sent) != nil || len(sent) == 0 {
		t.Fatalf("got %s, %v", data, err)
	}
	return sent
}

func TestMistralGetsItsOrderOfRolesAndItsIDs(t *testing.T) {
	const plain, padded = "[system user assistant tool user assistant tool user assistant]",
		"[system user assistant tool assistant user assistant tool assistant user assistant]"
	for _, c := range []struct{ provider, model, roles, id string }{
		{"mistral", "any", padded, `^[a-zA-Z0-9]{9}$`},
		{"vllm", "mistralai/Devstral-Small", padded, `^[a-zA-Z0-9]{9}$`},
		{"vllm", "qwen3", plain, `^call_1$`},
	} {
		sent := sentBy(t, Provider{Name: c.provider, Service: wire.Service{Model: c.model}})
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
	for i, m := range sentBy(t, Provider{Name: "deepseek"}) {
		if (m.ReasoningContent != nil) != (m.Role == model.Assistant) {
			t.Errorf("message %d, from %s, has reasoning_content %v", i, m.Role, m.ReasoningContent)
		}
	}
}
