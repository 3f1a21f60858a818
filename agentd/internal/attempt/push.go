package attempt

import (
	"fmt"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// push sends each repository's merged work to its remote. No code of the task's has run, so git is safe here.
func (a *Attempt) push() (result proto.Result, err error) {
	if !proto.IsBranch(a.Task.Push) {
		return result, fmt.Errorf("%.80q is not the name of a branch", a.Task.Push)
	}
	result.Outputs = map[string]string{"branch": a.Task.Push}
	for _, c := range a.checkouts {
		if err := c.remote().Push(a.ctx, commits.Clean(a.layout.onDevice(c.target)), c.Start, a.Task.Push); err != nil {
			return result, failf(proto.CausePush, "%v", err)
		}
		result.Outputs["commit"] = string(c.Start)
		a.post(proto.Report{Output: fmt.Appendf(nil, "Pushed %s to %s of %s\n", c.Start, a.Task.Push, c.repo.URL)})
	}
	return result, nil
}
