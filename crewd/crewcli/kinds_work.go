package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

var runKind = kind[proto.Run]{
	singular: "run", ids: proto.RunIDs, flags: []string{"status", "workflow", "limit"}, empty: "Start one with `axcrew do PROMPT` or `axcrew run FILE`.",
	list: func(ctx context.Context, s connection, q query) iter.Seq2[proto.Run, error] {
		return s.latestRuns(ctx, client.RunFilter{Status: proto.RunStatus(q.status), Workflow: q.workflow}, q.limit, q.output != "" || q.describe)
	},
	one: func(ctx context.Context, s connection, id string) (proto.Run, error) {
		return s.Run(ctx, proto.RunID(id))
	},
	header: []string{"ID", "WORKFLOW", "STATUS", "STARTED", "TIME", "BY", "TASKS", "TITLE"},
	row: func(r proto.Run) []string {
		return []string{
			string(r.ID), r.Workflow, string(r.Status), display.When(r.StartedAt), display.Took(r.ClockStart(), r.EndedAt),
			r.Submitter.Name, display.Counts(r.Counts), r.Title,
		}
	},
	detail: func(r proto.Run) string {
		rows := [][]string{taskKind.header[1:]}
		for _, t := range r.Tasks {
			rows = append(rows, taskKind.row(runTask{r.ID, t})[1:])
		}
		return fields(slices.Concat([]string{
			"Run", string(r.ID), "Title", r.Title, "Workflow", r.Workflow, "Status", string(r.Status), "By", r.Submitter.Name,
			"Started", moment(r.StartedAt), "Time", display.Took(r.ClockStart(), r.EndedAt),
			"Tasks", display.Counts(r.Counts), "Usage", display.Usage(r.Usage),
		}, labelled("Param", r.Params))...) + "\n" + display.Table(rows) + display.Block("! ", strings.Join(leftovers(r, r.Tasks), "\n"))
	},
}

// latestRuns lists at most limit runs, and says so if there are more.
func (s connection) latestRuns(ctx context.Context, f client.RunFilter, limit int, withTasks bool) iter.Seq2[proto.Run, error] {
	return func(yield func(proto.Run, error) bool) {
		n := 0
		for summary, err := range s.Runs(ctx, f) {
			if n++; limit > 0 && n > limit {
				s.tell("These are from the latest %s. For more, raise --limit.", display.Plural(limit, "run"))
				return
			}
			run := proto.Run{RunSummary: summary}
			if err == nil && withTasks {
				run, err = s.Run(ctx, summary.ID)
			}
			if !yield(run, err) {
				return
			}
		}
	}
}

type runTask struct {
	RunID proto.RunID `json:"run_id"`
	proto.Task
}

var taskKind = kind[runTask]{
	singular: "task", ids: proto.RunIDs, flags: []string{"run", "status", "workflow", "limit"}, empty: "`axcrew get runs` lists the runs.",
	list: func(ctx context.Context, s connection, q query) iter.Seq2[runTask, error] {
		runs := s.latestRuns(ctx, client.RunFilter{Workflow: q.workflow}, q.limit, true)
		if q.run != "" {
			runs = func(yield func(proto.Run, error) bool) { yield(s.Run(ctx, proto.RunID(q.run))) }
		}
		return func(yield func(runTask, error) bool) {
			for run, err := range runs {
				if err != nil {
					yield(runTask{}, err)
					return
				}
				for _, t := range run.Tasks {
					if (q.status == "" || q.status == string(t.Status)) && !yield(runTask{run.ID, t}, nil) {
						return
					}
				}
			}
		}
	},
	one: func(ctx context.Context, s connection, name string) (runTask, error) {
		id, name := splitTask(name)
		run, err := s.Run(ctx, id)
		if err != nil {
			return runTask{}, err
		}
		t, err := findTask(run, name)
		if err == nil && t.Kept == nil && t.Cause != "" && t.Attempt > 0 {
			work, _ := s.Work(ctx, id, name, 0) // its device may have sent this after the gateway stopped waiting
			t.Kept = work.Kept
		}
		return runTask{id, t}, err
	},
	header: []string{"RUN", "TASK", "STATUS", "ATTEMPT", "DEVICE", "TIME", "REASON"},
	row: func(t runTask) []string {
		return []string{string(t.RunID), t.Name, display.Status(t.Task), nonZero(t.Attempt), t.DeviceName, display.Took(t.StartedAt, t.EndedAt), cmp.Or(t.Reason, display.Revision(t.Task), display.Values(t.Task))}
	},
	detail: func(t runTask) string {
		exitCode := ""
		if t.ExitCode != nil {
			exitCode = strconv.Itoa(*t.ExitCode)
		}
		return fields(slices.Concat([]string{
			"Task", string(t.RunID) + "/" + t.Name, "Status", display.Status(t.Task), "Reason", t.Reason, "Cause", string(t.Cause),
			"Added by", t.Parent, "Needs", strings.Join(t.Needs, ", "), "Attempt", nonZero(t.Attempt), "Conversation", display.Revision(t.Task), "Device", t.DeviceName,
			"Started", moment(t.StartedAt), "Time", display.Took(t.StartedAt, t.EndedAt), "Exit code", exitCode, "Usage", display.Usage(t.Usage),
			"Side branches", strings.Join(t.Branches, ", "), "Work kept", display.Kept(t.Kept),
		}, labelled("Matrix", t.Matrix), labelled("Output", t.Outputs))...)
	},
}

var approvalKind = kind[proto.Approval]{
	singular: "approval", ids: proto.ApprovalIDs, flags: []string{"run", "all"}, empty: "Add --all for those that are no longer pending.",
	list: func(ctx context.Context, s connection, q query) iter.Seq2[proto.Approval, error] {
		return s.Approvals(ctx, client.ApprovalFilter{Run: proto.RunID(q.run), All: q.all})
	},
	one: func(ctx context.Context, s connection, id string) (proto.Approval, error) {
		a, err := s.Approval(ctx, proto.RequestID(id))
		if err == nil && slices.ContainsFunc(a.Changes, func(r proto.Review) bool { return !r.Whole() }) {
			a.Changes, err = s.Changes(ctx, a.RequestID)
		}
		return a, err
	},
	header: []string{"ID", "RUN", "TASK", "KIND", "STATUS", "ASKED", "TITLE"},
	row: func(a proto.Approval) []string {
		return []string{string(a.RequestID), string(a.RunID), a.TaskID, string(a.Kind), string(a.Status), display.When(a.RequestedAt), a.Title}
	},
	detail: func(a proto.Approval) string {
		expires, next := "", ""
		if a.Status == proto.ApprovalPending {
			expires, next = moment(a.ExpiresAt), display.HowToAnswer(a.RequestID, a.Kind)+"\n"
		}
		return fields(
			"Approval", string(a.RequestID), "Status", display.Resolution(a.Resolution), "Workflow", a.Workflow,
			"Task", string(a.RunID)+"/"+a.TaskID, "Device", a.DeviceName, "Asked", moment(a.RequestedAt), "Expires", expires,
			"Capability", a.Capability, "Title", a.Title,
		) + display.Ask(a.RequestID, a.Ask) + next
	},
}

// labelled makes [fields] of a map.
func labelled(label string, values map[string]string) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, label+" "+key, cmp.Or(values[key], `""`))
	}
	return pairs
}

func nonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (%s)", t.Local().Format(time.DateTime), display.When(t))
}
