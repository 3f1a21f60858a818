package workspace

import (
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/device/report"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Push sends each repository's merged work to its remote. No code of the task's has run, so git is safe here.
func (ws *Workspace) Push(ctx context.Context) (result proto.Result, err error) {
	if !proto.IsBranch(ws.Task.Push) {
		return result, fmt.Errorf("%.80q is not the name of a branch", ws.Task.Push)
	}
	result.Outputs = map[string]string{"branch": ws.Task.Push}
	for _, c := range ws.checkouts {
		if err := c.remote().Push(ctx, commits.Clean(ws.layout.onDevice(c.target)), c.Start, ws.Task.Push); err != nil {
			return result, report.Failf(proto.CausePush, "%v", err)
		}
		result.Outputs["commit"] = string(c.Start)
		ws.reporter.Post(proto.Report{Output: fmt.Appendf(nil, "Pushed %s to %s of %s\n", c.Start, ws.Task.Push, c.repo.URL)})
	}
	return result, nil
}
