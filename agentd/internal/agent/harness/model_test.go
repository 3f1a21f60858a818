//go:build linux || darwin

package harness

import "testing"

func TestASavedModelBringsItsKeyAndItsLimit(t *testing.T) {
	r := newRig(t, script(say("done")))
	r.model.Key, r.Named = "sk-saved", Named{Key: "sk-saved", MaxOutput: 77}
	if r.finish(); r.lastRequest().MaxTokens != 77 {
		t.Errorf("the limit is %d", r.lastRequest().MaxTokens)
	}
}
