package crewcli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// target reads RUN/TASK, RUN if that has one task, or [task] NAME for an applied Task, from the start of args. It returns the rest.
func (s connection) target(ctx context.Context, args []string) (run proto.RunID, task string, rest []string, err error) {
	if kind, _ := savedKind(args[0]); kind == proto.KindTask && len(args) > 1 && s.cmd.ArgsLenAtDash() != 1 {
		args = args[1:]
	}
	if !s.namesRun(ctx, args[0]) {
		applied, err := s.Resource(ctx, s.ref(proto.KindTask, args[0]))
		if err != nil {
			return "", "", nil, err
		}
		return applied.Status.ID, args[0], args[1:], nil
	}
	name, err := s.spellOut(ctx, proto.RunIDs, args[0])
	if run, task = splitTask(name); err == nil && task == "" {
		task, err = s.onlyTask(ctx, run)
	}
	return run, task, args[1:], err
}

// onlyTarget is [connection.target] for arguments that must have nothing else.
func (s connection) onlyTarget(ctx context.Context, args []string) (proto.RunID, string, error) {
	run, task, rest, err := s.target(ctx, args)
	if err == nil && len(rest) > 0 {
		err = usagef("%q is one argument too many. Usage: %s", rest[0], s.cmd.UseLine())
	}
	return run, task, err
}

// namesRun tells RUN and RUN/TASK from the name of an applied Task, which wins over a short name for a run.
func (s connection) namesRun(ctx context.Context, name string) bool {
	if strings.Contains(name, "/") || proto.KindOfID(name) == proto.RunIDs {
		return true
	}
	if _, err := s.Resource(ctx, s.ref(proto.KindTask, name)); proto.CodeOf(err) != proto.CodeNotFound {
		return false
	}
	_, err := s.FindRun(ctx, name)
	return name == proto.Last || proto.CodeOf(err) != proto.CodeNotFound
}

func (s connection) onlyTask(ctx context.Context, id proto.RunID) (string, error) {
	run, err := s.Run(ctx, id)
	if err != nil {
		return "", err
	}
	if len(run.Tasks) != 1 {
		return "", usagef("name the task as RUN/TASK. `axcrew get tasks %s` lists them", id)
	}
	return run.Tasks[0].Name, nil
}

func suspendCommand() *cobra.Command {
	return switchCommand((*client.Client).Suspend, "Suspending", &cobra.Command{
		Use:   "suspend",
		Short: "Stop a task for now, keeping its workspace and freeing its slot",
		Long: `Stop a task for now. Its processes get TERM, and KILL ten seconds later.
Its workspace stays on its device. This does not wait for it to stop.`,
	})
}

func resumeCommand() *cobra.Command {
	return switchCommand((*client.Client).Resume, "Resuming", &cobra.Command{
		Use:   "resume",
		Short: "Let a suspended task go on",
		Long:  "Let a suspended task go on, in the workspace that it left. A command starts again, and an agent goes on from its last step.",
	})
}

func switchCommand(ask func(*client.Client, context.Context, proto.RunID, string) (proto.RunSummary, error), doing string, cmd *cobra.Command) *cobra.Command {
	cmd.Example = fmt.Sprintf("  axcrew %s run_k3v7q2m5xw4a/fix\n  axcrew %[1]s task my-task", cmd.Use)
	cmd.Use, cmd.Args = cmd.Use+" RUN/TASK | [task] NAME", cobra.RangeArgs(1, 2)
	cmd.RunE = connected(func(ctx context.Context, s connection, args []string) error {
		run, task, err := s.onlyTarget(ctx, args)
		if err == nil {
			_, err = ask(s.Client, ctx, run, task)
		}
		if err == nil {
			s.tell("%s %s/%s.", doing, run, task)
		}
		return err
	})
	return inAtespace(cmd)
}

// watchSaved prints a line for each change of a saved resource. It ends when that is deleted, or is a Task that has ended.
func (s connection) watchSaved(ctx context.Context, ref proto.Ref, asJSON bool) error {
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	var shown string
	show := func() (over bool, err error) {
		r, err := s.Resource(ctx, ref)
		if proto.CodeOf(err) == proto.CodeNotFound && shown != "" {
			s.tell("%s deleted", ref)
			return true, nil
		} else if err != nil {
			return true, err
		}
		line, state := ref.String()+" saved", ""
		if ref.Kind == proto.KindSchedule || ref.Kind == proto.KindTrigger {
			line = fmt.Sprintf("%s %s %s", ref, r.Status.Phase, moment(r.Status.Next))
			state = line + string(r.Status.ID)
		} else if r.Status != nil {
			state = strings.TrimSuffix(string(r.Status.Phase)+": "+r.Status.Conditions[0].Message, ": ")
			line, state = ref.String()+" "+state, state+string(r.Status.ID)
		}
		if state += string(r.Spec); state == shown {
			return false, nil
		}
		if shown, line = state, display.Line(line)+"\n"; asJSON {
			data, _ := display.JSON(r, "")
			line = string(data)
		}
		if err := s.print(line); err != nil || r.Status == nil {
			return false, err
		}
		if r.Status.Phase == proto.PhaseFailed {
			return true, exitSilently(exitFailed)
		}
		return r.Status.Phase.Ended(), nil
	}
	if over, err := show(); over || err != nil {
		return err
	}
	kinds := []string{"resource.*", "schedule.*", "permission.*", "task.ready", "task.prepared", "task.s*", "task.re*", "task.c*", "task.failed"}
	for e, err := range s.Subscribe(ctx, client.Filter{After: status.Seq, Kinds: kinds}) {
		if err != nil {
			return err
		}
		if e.Run != "" && e.Task != ref.Name {
			continue
		}
		if over, err := show(); over || err != nil {
			return err
		}
	}
	return nil
}
