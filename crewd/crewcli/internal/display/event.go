package display

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Happening says in a few words what an event tells of its task, run or device.
// It is empty for events that are not news to a person.
func Happening(e events.Event) string { return Line(happening(e)) }

func happening(e events.Event) string {
	switch p := e.Payload.(type) {
	case events.RunStarted:
		return "started " + p.Workflow + " (" + Plural(p.Tasks, "task") + ") for " + p.Submitter.Name
	case events.RunCancelling:
		return "cancelling, as " + p.By.Name + " asked"
	case events.RunRetried:
		return "retrying " + Some(p.Tasks) + ", as " + p.By.Name + " asked"
	case events.RunRevised:
		return "revising " + Some(p.Tasks)
	case events.TaskRevised:
		return "sent back by " + cmp.Or(p.By.Name, p.Sender) + ": " + proto.Glance(p.Text)
	case events.TaskGrown:
		return "added " + Plural(p.Tasks, "task")
	case events.TaskSuperseded:
		return "will make its tasks anew"
	case events.RunFailed:
		return "failed: " + p.Reason
	case events.RunCompleted, events.TaskCompleted:
		return "completed"
	case events.RunCancelled, events.TaskCancelled:
		return "cancelled"
	case events.TaskStarted:
		if e.Attempt > 1 {
			return "started again on " + p.DeviceName
		}
		return "started on " + p.DeviceName
	case events.TaskStalled:
		return "its device is unreachable, and keeps the task for " + Duration(p.LostAt.Sub(e.Time))
	case events.TaskReconnected:
		return "its device is back"
	case events.TaskStopping:
		return "stopping: " + p.Reason
	case events.TaskRetrying:
		return "failed: " + cmp.Or(p.Reason, string(p.Cause)) + ". It will be retried in " + Duration(p.RetryAt.Sub(e.Time).Round(time.Millisecond))
	case events.TaskFailed:
		return "failed: " + cmp.Or(p.Reason, string(p.Cause))
	case events.TaskSkipped:
		return "skipped: " + p.Reason
	case events.EgressRefused:
		return "was kept from reaching " + p.Host + ". To allow it, list it under the task's egress"
	case events.TaskSuspending:
		return "suspending, as " + p.By.Name + " asked"
	case events.TaskSuspended:
		return "suspended"
	case events.TaskResuming:
		return "resuming, as " + p.By.Name + " asked"
	case events.TaskResumed:
		return "resumed"
	case events.TaskEntered:
		if p.Port != 0 {
			return p.By.Name + " asked to forward port " + strconv.Itoa(int(p.Port))
		}
		return p.By.Name + " asked for ssh: " + cmp.Or(strings.Join(p.Command, " "), "a shell")
	case events.ResourceApplied:
		return p.Resource.String() + " " + string(p.Resource.Outcome) + " by " + p.By.Name
	case events.ResourceDeleted:
		return p.Resource.String() + " deleted by " + p.By.Name
	case events.AgentSteered:
		return "steered by " + p.By.Name + ": " + p.Text
	case events.PermissionRequested:
		return "asks (" + string(p.RequestID) + "): " + p.Ask.Title
	case events.PermissionResolved:
		return "approval " + string(p.RequestID) + " " + Resolution(p.Resolution)
	case events.WorkspacePushed:
		if p.Done {
			return strings.TrimSuffix("pushed to "+p.Branch+": "+p.Page, ": ")
		}
		return "pushing to " + p.Branch
	case events.TriggerDelivered:
		return fmt.Sprintf("%s: %s %s: %s%s", p.Trigger.Name, p.Delivery.Kind, p.Delivery.Subject, p.Delivery.Run, p.Delivery.Reason)
	case events.ScheduleSwitched:
		return p.Reason
	case events.DevicePaired:
		return p.Name + " was paired"
	case events.DeviceOnline:
		return p.Name + " is online"
	case events.DeviceOutdated:
		return p.Name + " needs an upgrade of ax"
	case events.DeviceUnreachable:
		return p.Name + " is unreachable"
	case events.DeviceDraining:
		return "drained by " + p.By.Name
	case events.DeviceUndrained:
		return "put back to work by " + p.By.Name
	case events.DeviceRevoked:
		return "revoked by " + p.By.Name
	}
	return ""
}
