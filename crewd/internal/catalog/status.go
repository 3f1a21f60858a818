package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Status describes an applied Task from its run. Being derived, it cannot
// disagree with the run, and no edit of the Task can race with it.
func Status(run proto.Run) *proto.ResourceStatus {
	t := run.Tasks[0]
	phase, ready := readiness(t)
	ready.LastTransitionTime = slices.MaxFunc([]time.Time{run.StartedAt, t.StartedAt, t.PreparedAt, t.SwitchedAt, t.EndedAt}, time.Time.Compare)
	status := &proto.ResourceStatus{Phase: phase, ID: run.ID, Device: t.DeviceName, ExitCode: t.ExitCode, Usage: t.Usage}
	status.Conditions = []proto.Condition{ready, prepared(run, "WorkspaceReady", "SetupComplete"), prepared(run, "GatewayReady", "PoliciesApplied")}
	return status
}

// Unknown describes an applied Task whose run is gone.
func Unknown(id proto.RunID) *proto.ResourceStatus {
	gone := proto.Condition{Type: "Ready", Status: "False", Reason: "RunDeleted", Message: "its run has ended, and is no longer kept"}
	return &proto.ResourceStatus{Phase: proto.PhaseUnknown, ID: id, Conditions: []proto.Condition{gone}}
}

func readiness(t proto.Task) (proto.Phase, proto.Condition) {
	not := func(reason string) proto.Condition {
		return proto.Condition{Type: "Ready", Status: "False", Reason: reason, Message: t.Reason}
	}
	switch {
	case t.Status == proto.TaskCompleted:
		return proto.PhaseCompleted, not("TaskCompleted")
	case t.Status.Ended():
		return proto.PhaseFailed, not("Task" + title(t.Status))
	case t.Stopping:
		return proto.PhaseTerminating, not("TaskStopping")
	case t.Status == proto.TaskSuspended:
		return proto.PhaseSuspended, not("TaskSuspended")
	case t.Preparing:
		return proto.PhasePending, not("WorkspaceInitializing")
	case t.Status == proto.TaskPending || t.Status == proto.TaskReady || t.DeviceID == "":
		return proto.PhasePending, not("TaskWaiting")
	case t.Reason != "": // it waits for a person, or its device is silent
		return proto.PhaseRunning, not("TaskWaiting")
	}
	return proto.PhaseRunning, proto.Condition{Type: "Ready", Status: "True", Reason: "TaskRunning"}
}

// prepared describes something that is in place before the task's command starts.
func prepared(run proto.Run, kind, reason string) proto.Condition {
	t := run.Tasks[0]
	c := proto.Condition{Type: kind, Status: "False", LastTransitionTime: run.StartedAt, Reason: "Initializing"}
	switch {
	case !t.PreparedAt.IsZero() || t.DeviceID != "" && !t.Preparing && t.Cause != proto.CauseSetup:
		c.Status, c.Reason, c.LastTransitionTime = "True", reason, cmp.Or(t.PreparedAt, t.StartedAt)
	case t.Status.Ended():
		c.Reason, c.Message = "NeverStarted", t.Reason
	}
	return c
}

func title(s proto.TaskStatus) string { return strings.ToUpper(string(s[:1])) + string(s[1:]) }
