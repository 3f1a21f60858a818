package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func waitCommand() *cobra.Command {
	f := follower{quiet: true}
	cmd := &cobra.Command{
		Use:     "wait RUN",
		Short:   "Wait for a run to end, and exit as `run` would",
		Example: "  id=$(axcrew run --detach fix.yaml)\n  axcrew wait \"$id\" --junit report.xml",
		Args:    cobra.ExactArgs(1),
		RunE:    about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error { return f.attach(ctx, s, args[0]) }),
	}
	cmd.Flags().StringVar(&f.junit, "junit", "", "write a JUnit report to `FILE`")
	return cmd
}

// attach follows a run that is already there.
func (f *follower) attach(ctx context.Context, s connection, id string) (err error) {
	f.connection = s
	if f.run, err = s.Run(ctx, proto.RunID(id)); err != nil {
		return err
	}
	return f.follow(ctx)
}

func watchCommand() *cobra.Command {
	var (
		f      follower
		filter client.Filter
	)
	cmd := &cobra.Command{
		Use:   "watch [RUN | KIND NAME]",
		Short: "Follow a run, a saved resource, or everything that happens",
		Long: `Follow a run from its start to its end, as "run" does, but never cancel it.
With no run, list what happens in the whole crew from now on.
With a saved resource, print each change, until it is deleted or is a Task that has ended.`,
		Example: "  axcrew watch run_k3v7q2m5xw4a\n  axcrew watch --json --kind 'permission.*'",
		Args:    cobra.MaximumNArgs(2),
		RunE: connected(func(ctx context.Context, s connection, args []string) (err error) {
			if len(args) == 2 {
				kind, ok := savedKind(args[0])
				if !ok {
					return usagef("%q is not a saved kind. Usage: %s", args[0], s.cmd.UseLine())
				}
				return s.watchSaved(ctx, s.ref(kind, args[1]), f.json)
			}
			if len(args) == 1 {
				if args[0], err = s.spellOut(ctx, proto.RunIDs, args[0]); err != nil {
					return err
				}
			}
			hasCursor := s.cmd.Flags().Changed("after")
			if len(args) == 1 && !hasCursor && len(filter.Kinds) == 0 {
				return f.attach(ctx, s, args[0])
			}
			if len(args) == 0 && !hasCursor {
				filter.After = client.Now
			}
			stream := s.Subscribe(ctx, filter)
			if len(args) == 1 {
				run, err := s.Run(ctx, proto.RunID(args[0]))
				if err != nil {
					return err
				}
				stream = s.Follow(ctx, run, filter)
			}
			for e, err := range stream {
				if err == nil {
					err = s.printEvent(e, f.json, len(filter.Kinds) > 0)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&f.json, "json", false, "print each event as a line of JSON")
	cmd.Flags().StringSliceVar(&filter.Kinds, "kind", nil, "list only events of this `KIND`, which may end in *")
	cmd.Flags().Uint64Var(&filter.After, "after", 0, "list the events after this `SEQ`")
	return inAtespace(cmd)
}

// printEvent prints an event that is not news only as JSON, or if it was asked for by kind.
func (s connection) printEvent(e events.Event, asJSON, wanted bool) error {
	if asJSON {
		line, err := display.JSON(e, "")
		return cmp.Or(err, s.print(string(line)))
	}
	what := display.Happening(e)
	if what == "" && !wanted {
		return nil
	}
	subject := cmp.Or(strings.TrimSuffix(string(e.Run)+"/"+e.Task, "/"), string(e.Device))
	return s.print(fmt.Sprintf("%s  %-20s  %s  %s\n", e.Time.Local().Format(time.TimeOnly), e.Kind(), display.Line(subject), what))
}
