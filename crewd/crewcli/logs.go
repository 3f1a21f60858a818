package crewcli

import (
	"bufio"
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

type logsFlags struct {
	follow  bool
	attempt int
}

func logsCommand() *cobra.Command {
	var f logsFlags
	cmd := &cobra.Command{
		Use:   "logs RUN [TASK]",
		Short: "Print what a run's tasks printed",
		Long: `Print exactly what a task printed in its latest attempt, or an agent's whole conversation.
With no task, print every attempt of every task, each line behind its task's name.`,
		Example: "  axcrew logs run_k3v7q2m5xw4a test\n  axcrew logs -f run_k3v7q2m5xw4a",
		Args:    cobra.RangeArgs(1, 2),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			id, task := splitTask(args[0])
			if len(args) == 2 {
				id, task = proto.RunID(args[0]), args[1]
			}
			if s.cmd.Flags().Changed("attempt") && (task == "" || f.attempt < 1) {
				return usagef("--attempt needs a task and a number from 1, as in `axcrew logs RUN TASK --attempt 1`")
			}
			return f.print(ctx, s, id, task)
		}),
	}
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on until the task or the run ends")
	cmd.Flags().IntVar(&f.attempt, "attempt", 0, "print attempt `N` and not the latest")
	return cmd
}

func (f *logsFlags) print(ctx context.Context, s connection, id proto.RunID, task string) error {
	run, err := s.Run(ctx, id)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(s.cmd.OutOrStdout(), 64<<10)
	filter := client.Filter{Run: id, Task: task, Kinds: []string{"task.output", "agent.update"}}
	var log eventWriter
	if task == "" {
		log = display.NewOutput(w, false)
		filter.Kinds = append(filter.Kinds, "task.completed", "task.failed", "task.cancelled", "task.retrying")
	} else {
		t, err := findTask(run, task)
		if err != nil {
			return err
		}
		if f.attempt > t.Attempt && !f.follow {
			return usagef("task %q has had %s. Choose one of those", task, display.Plural(t.Attempt, "attempt"))
		}
		// An agent's conversation goes on through its revisions.
		log = &taskLog{w: w, attempt: cmp.Or(f.attempt, t.Conversation, t.Attempt), andLater: f.attempt == 0 && (f.follow || t.Conversation > 0)}
	}

	stream := s.History(ctx, filter)
	if f.follow {
		stream = s.Follow(ctx, run, filter)
	}
	for e, failure := range stream {
		if err = failure; err != nil {
			break
		}
		if log.Event(e); f.follow {
			w.Flush()
		}
	}
	log.Close()
	return cmp.Or(w.Flush(), err)
}

type eventWriter interface {
	Event(events.Event)
	Close()
}

// taskLog writes one attempt's output exactly, and its agent's conversation. The writer remembers any error.
type taskLog struct {
	w            *bufio.Writer
	attempt      int
	andLater     bool
	conversation display.Conversation
}

func (l *taskLog) Event(e events.Event) {
	if e.Attempt < l.attempt || e.Attempt > l.attempt && !l.andLater {
		return
	}
	switch p := e.Payload.(type) {
	case events.TaskOutput:
		l.Close()
		_, _ = l.w.WriteString(p.String())
	case events.AgentUpdate:
		_, _ = l.w.WriteString(display.Text(l.conversation.Next(p)))
	}
}

func (l *taskLog) Close() { _, _ = l.w.WriteString(l.conversation.End()) }
