package crewcli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

var scheduleKind = saved(proto.KindSchedule, []string{"CRON", "ZONE", "PHASE", "NEXT", "LAST", "REASON"}, func(r proto.Resource) []string {
	spec, last := specOf[struct{ Cron, TimeZone string }](r), ""
	if history := r.Status.History; len(history) > 0 {
		last = firingOutcome(history[0])
	}
	return []string{spec.Cron, cmp.Or(spec.TimeZone, "UTC"), string(r.Status.Phase), display.When(r.Status.Next), last, r.Status.Reason}
})

func firingOutcome(f proto.Firing) string {
	if f.Run == "" {
		return "skipped"
	}
	return cmp.Or(string(f.Status), "deleted")
}

func historyTable(history []proto.Firing) string {
	rows := [][]string{{"DUE", "OUTCOME", "RUN", "BY", "REASON"}}
	for _, f := range history {
		rows = append(rows, []string{moment(f.Due), firingOutcome(f), string(f.Run), f.By.Name, f.Reason})
	}
	return display.Table(rows)
}

func scheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schedule",
		Short:   "Run a schedule now, pause it or resume it",
		Example: "  axcrew schedule run nightly\n  axcrew schedule pause nightly\n  axcrew describe schedule nightly",
	}
	pause := func(paused bool) func(*cobra.Command, []string) error {
		return connected(func(ctx context.Context, s connection, args []string) error {
			r, err := s.PauseSchedule(ctx, s.ref(proto.KindSchedule, args[0]), paused)
			if err == nil {
				s.tell("%s is %s.", r.Ref(), r.Status.Phase)
			}
			return err
		})
	}
	cmd.AddCommand(
		inAtespace(&cobra.Command{
			Use: "run NAME", Short: "Start its workflow now, and print the run's ID", Example: "  axcrew watch $(axcrew schedule run nightly)", Args: cobra.ExactArgs(1),
			RunE: connected(func(ctx context.Context, s connection, args []string) error {
				firing, err := s.RunSchedule(ctx, s.ref(proto.KindSchedule, args[0]))
				if err != nil {
					return err
				}
				return s.print(fmt.Sprintln(firing.Run))
			}),
		}),
		inAtespace(&cobra.Command{Use: "pause NAME", Short: "Keep it from firing", Example: "  axcrew schedule pause nightly", Args: cobra.ExactArgs(1), RunE: pause(true)}),
		inAtespace(&cobra.Command{Use: "resume NAME", Short: "Let it fire again from now on, with you as its author", Example: "  axcrew schedule resume nightly", Args: cobra.ExactArgs(1), RunE: pause(false)}),
	)
	return cmd
}
