package chat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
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
		{"vllm", "Pixtral-12B", padded, `^[a-zA-Z0-9]{9}$`},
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

func TestReasoningIsOnEveryReplyOnlyWhereItMustBe(t *testing.T) {
	for id, want := range map[string]bool{
		"deepseek/any": true, "kimi/any": true, "xiaomi/any": true, "baseten/DeepSeek-V4": true, "fireworks/kimi-latest": true, "cerebras/gpt-oss-120b": false,
	} {
		provider, name, _ := strings.Cut(id, "/")
		for i, m := range sentBy(t, Provider{Name: provider, Service: wire.Service{Model: name}}) {
			if (m.ReasoningContent != nil) != (want && m.Role == model.Assistant) {
				t.Errorf("%s: message %d, from %s, has reasoning_content %v", id, i, m.Role, m.ReasoningContent)
			}
		}
	}
}

func TestHostsGetFieldsOfTheirOwn(t *testing.T) {
	for _, c := range []struct{ provider, model, has, lacks string }{
		{"mistral", "any", `"prompt_cache_key":"`, "stream_options"},
		{"openrouter", "~anthropic/claude-sonnet-latest", `"cache_control":{"type":"ephemeral"}`, "reasoning_effort"},
		{"openrouter", "openai/gpt", `"reasoning":{"effort":"low"}`, "cache_control"},
		{"zai", "glm", `"clear_thinking":false`, "prompt_cache_key"},
		{"groq", "any", `"reasoning_effort":"low"`, "thinking"},
	} {
		p := Provider{Name: c.provider, Service: wire.Service{Model: c.model}}
		sent, err := json.Marshal(p.encode(model.Request{Messages: interrupted.Messages[:1], Effort: "low"}))
		if err != nil || !strings.Contains(string(sent), c.has) || strings.Contains(string(sent), c.lacks) {
			t.Errorf("%s is sent %s, %v", c.provider, sent, err)
		}
	}
}
