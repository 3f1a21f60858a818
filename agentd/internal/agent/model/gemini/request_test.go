package gemini

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

func TestEveryEffortIsALevelThatGeminiHas(t *testing.T) {
	for effort, want := range map[string]string{"minimal": "MINIMAL", "high": "HIGH", "xhigh": "HIGH", "max": "HIGH"} {
		p := Provider{Service: wire.Service{Model: "gemini-3"}}
		if got := p.settings(model.Request{Effort: effort}).ThinkingConfig.ThinkingLevel; string(got) != want {
			t.Errorf("%s is sent as %s, not %s", effort, got, want)
		}
	}
}

func TestThoughtsAreShownWithoutAnEffort(t *testing.T) {
	for name, want := range map[string]bool{"gemini-3.8-flash": true, "gemini-2.0-flash": false, "gemma-3-27b-it": false} {
		c := Provider{Service: wire.Service{Model: name}}.settings(model.Request{}).ThinkingConfig
		if got := c != nil && c.IncludeThoughts && c.ThinkingLevel == ""; got != want {
			t.Errorf("%s is sent %+v", name, c)
		}
	}
}
