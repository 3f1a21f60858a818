//go:build linux || darwin

package harness

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

func TestASavedModelBringsItsKeyAndItsLimit(t *testing.T) {
	r := newRig(t, script(say("done")))
	r.model.Key, r.Model = "sk-saved", config.Choice{Key: "sk-saved", MaxOutput: 77}
	if r.finish(); r.lastRequest().MaxTokens != 77 {
		t.Errorf("the limit is %d", r.lastRequest().MaxTokens)
	}
}
