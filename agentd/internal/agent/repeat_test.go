package agent

import (
	"slices"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/shell"
)

func TestWaitingForAQuietJobIsNoRepeat(t *testing.T) {
	const quiet = "[still running]"
	job := shell.New(nil).Tools()[1]
	for _, c := range []struct {
		arguments string
		failed    bool
		want      int
	}{
		{`{"id":"a","wait":60}`, false, 1},
		{`{"id":"a","wait":60}`, true, maxRepeats},
		{`{"id":"a"}`, false, maxRepeats},
	} {
		plan, err := job.Plan(c.arguments)
		again := call{plan: plan, earlier: slices.Repeat([]model.Message{{Text: quiet, Failed: c.failed}}, maxRepeats-1)}
		if got := again.countRepeats(quiet, c.failed); got != c.want || err != nil {
			t.Errorf("%+v counts %d: %v", c, got, err)
		}
	}
}
