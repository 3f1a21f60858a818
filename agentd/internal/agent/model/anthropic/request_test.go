package anthropic

import (
	"encoding/json"
	"testing"
)

func TestEachModelIsAskedToThinkInItsOwnWay(t *testing.T) {
	const adaptive, budget = `{"thinking":{"display":"summarized","type":"adaptive"}}`, `{"thinking":{"budget_tokens":2048,"type":"enabled"}}`
	const low = `{"thinking":{"display":"summarized","type":"adaptive"},"output_config":{"effort":"low"}}`
	for _, c := range [][3]string{
		{"claude-sonnet-5-5", "", adaptive},
		{"MiniMax-M3", "", adaptive},
		{"kimi-for-coding", "", adaptive},
		{"MiniMax-M2.7", "", "{}"},
		{"claude-sonnet-4-6", "", "{}"},
		{"claude-sonnet-4-6", "low", low},
		{"deepseek-4-1", "low", low},
		{"anthropic/claude-haiku-4.5", "low", budget},
		{"us.anthropic.claude-opus-4-1-20250805-v1:0", "low", budget},
		{"claude-sonnet-4-20250514", "low", budget},
	} {
		if got, err := json.Marshal(Reason(c[0], c[1], DefaultMaxTokens)); err != nil || string(got) != c[2] {
			t.Errorf("%s at %q is sent %s, %v", c[0], c[1], got, err)
		}
	}
}
