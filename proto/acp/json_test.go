package acp

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestUpdatesHaveTheProtocolsShape(t *testing.T) {
	const plan = `{"sessionUpdate":"plan","entries":[]}`
	for want, u := range map[string]Update{
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"hi"}}`: {Kind: AgentMessageChunk, Text: "hi"},
		`{"sessionUpdate":"notice","severity":"info","title":"wait"}`:                   {Kind: Notice, Text: "wait"},
		`{"sessionUpdate":"tool_call","toolCallId":"k","name":"shell","title":"ls","kind":"execute","status":"pending","rawInput":{},"_meta":{"subagent":"s"}}`: {
			Kind: ToolCallBegun, Subagent: "s", Call: ToolCall{ID: "k", Name: "shell", Title: "ls", Kind: Execute, Status: Pending, Input: []byte("{}")},
		},
		`{"sessionUpdate":"tool_call_update","toolCallId":"k","status":"failed","content":[{"type":"content","content":{"type":"text","text":"no"}}]}`: {
			Kind: ToolCallUpdated, Call: ToolCall{ID: "k", Status: Failed, Output: "no"},
		},
		`{"sessionUpdate":"usage_update","used":0,"size":9,"cost":{"amount":0.5,"currency":"USD"},"_meta":{"total":{"steps":1,"inputTokens":2,"outputTokens":3,"usd":0.5}}}`: {
			Kind: UsageUpdated, Usage: Usage{Size: 9, Total: Spend{Steps: 1, InputTokens: 2, OutputTokens: 3, USD: 0.5}},
		},
		`{"sessionUpdate":"tool_call_update","toolCallId":"k","content":[{"type":"diff","path":"a","oldText":"","newText":"b"}]}`: {
			Kind: ToolCallUpdated, Call: ToolCall{ID: "k", Diffs: []Diff{{Path: "a", New: "b"}}},
		},
		plan: {Kind: "plan", Raw: []byte(plan)},
	} {
		if got, err := json.Marshal(u); err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
		var back Update
		if err := json.Unmarshal([]byte(want), &back); err != nil || !reflect.DeepEqual(back, u) {
			t.Errorf("%s reads as %+v, %v", want, back, err)
		}
	}
}
