package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// A report has to fit a model's window, whatever the size of the run.
const (
	mostReported   = 20
	reportedOutput = 4 << 10
)

// runReport is a run as another agent is told of it.
type runReport struct {
	Run     proto.RunID     `json:"run"`
	Title   string          `json:"title"`
	Status  proto.RunStatus `json:"status"`
	By      string          `json:"started_by"`
	Counts  string          `json:"counts"`
	Tasks   []taskReport    `json:"tasks,omitempty"`
	Waiting []askReport     `json:"waiting_for,omitempty"`
}

type taskReport struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	Answer string `json:"answer,omitempty"`
	// Changed says that it has made a commit.
	Changed bool `json:"changed_files,omitempty"`
	// Output is the end of what it printed, if it failed.
	Output string `json:"output,omitempty"`
}

type askReport struct {
	Task    string        `json:"task"`
	Kind    proto.AskKind `json:"kind"`
	Title   string        `json:"title"`
	Detail  string        `json:"detail,omitempty"`
	Choices []string      `json:"choices,omitempty"`
	Next    string        `json:"next"`
}

func briefly(run proto.RunSummary) runReport {
	return runReport{Run: run.ID, Title: cmp.Or(run.Title, run.Workflow), Status: run.Status, By: run.Submitter.Name, Counts: display.Counts(run.Counts)}
}

// awaitNews returns a run once it has ended or waits for an answer, or else after a while.
func (s connection) awaitNews(ctx context.Context, id proto.RunID, wait time.Duration) (proto.Run, error) {
	run, err := s.Run(ctx, id)
	if err != nil || run.Status != proto.RunRunning || run.Counts[proto.TaskWaiting] > 0 {
		return run, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for range s.Subscribe(waiting, client.Filter{Run: id, After: run.Seq, Kinds: []string{"permission.requested", "run.completed", "run.failed", "run.cancelled"}}) {
		break // If it is an error that lasts, the next request meets it too.
	}
	return s.Run(ctx, id)
}

// report describes a run. Of many tasks, it has those that failed, and then the agents.
func (s connection) report(ctx context.Context, run proto.Run) (runReport, error) {
	report := briefly(run.RunSummary)
	rank := func(t proto.Task) int {
		return slices.Index([]bool{t.FailsRun(), t.Agent && !t.Superseded, true}, true)
	}
	tasks := slices.SortedStableFunc(slices.Values(run.Tasks), func(a, b proto.Task) int { return cmp.Compare(rank(a), rank(b)) })
	tasks = tasks[:min(len(tasks), mostReported)]
	tails, err := s.tails(ctx, run.ID, slices.DeleteFunc(slices.Clone(tasks), func(t proto.Task) bool { return t.Status != proto.TaskFailed }), reportedOutput)
	if err != nil && proto.CodeOf(err) != proto.CodeGone {
		return report, err
	}
	for _, t := range tasks {
		report.Tasks = append(report.Tasks, taskReport{t.Name, display.Status(t), t.Reason, t.Outputs["result"], len(t.Commits) > 0, strings.ToValidUTF8(tails[t.Name], "")})
	}
	s.tellLeftovers(run, run.Tasks)
	for a, err := range s.Approvals(ctx, client.ApprovalFilter{Run: run.ID}) {
		if err != nil || len(report.Waiting) == mostReported {
			return report, err
		}
		next := "Only a person can answer this. Tell the user: " + display.HowToAnswer(a.RequestID, a.Kind)
		if a.Kind == proto.AskQuestion {
			next = "Answer it with reply."
		}
		report.Waiting = append(report.Waiting, askReport{a.TaskID, a.Kind, a.Title, fmt.Sprintf("%.*s", reportedOutput, a.Detail), a.Choices, next})
	}
	return report, nil
}
