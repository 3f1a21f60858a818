package gemini

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

func TestEveryEffortIsALevelThatGeminiHas(t *testing.T) {
	for effort, want := range map[string]string{"minimal": "MINIMAL", "high": "HIGH", "xhigh": "HIGH", "max": "HIGH"} {
		p := Provider{Service: wire.Service{Model: "gemini-3", Effort: effort}}
		if got := p.settings(model.Request{}).ThinkingConfig.ThinkingLevel; string(got) != want {
			t.Errorf("%s is sent as %s, not %s", effort, got, want)
		}
	}
}
