package chat

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
)

// FuzzStream checks that no stream is a success unless it says that it has finished.
func FuzzStream(f *testing.F) {
	f.Add(`{"choices":[{"delta":{"tool_calls":[{"index":7,"function":{"arguments":"{"}}]}}]}`, finished)
	f.Add(`{"choices":[{"delta":{"content":"hi"}}]}`, `{"choices":[],"usage":{"prompt_tokens":-1}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		if _, err := ask(t, modeltest.Reply{Events: []string{first, second}}); err == nil {
			if both := strings.ToLower(first + second); !strings.Contains(both, "finish_reason") && !strings.Contains(both, `\u`) {
				t.Error("it was a success")
			}
		}
	})
}
