package crewcli

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// query is what `get` or `describe` was asked for.
type query struct {
	name, run, status, workflow string
	all                         bool
	limit                       int
	output                      format
	describe                    bool
}

// kind is a sort of thing that can be listed and described.
type kind[T any] struct {
	singular string
	// flags are the filters that apply to it.
	flags []string
	// empty is the next step when there is none.
	empty string
	// ids, if set, is the kind of ID that its name starts with, which may be cut short.
	ids  proto.IDKind
	list func(context.Context, connection, query) iter.Seq2[T, error]
	// one fetches by name. If it is nil, the list is searched for an item that has the name.
	one   func(context.Context, connection, string) (T, error)
	names func(T) []string
	// header and row make its table, and detail its description.
	header []string
	row    func(T) []string
	detail func(T) string
}

// unfiltered makes a [kind]'s list of a client's, to which no query applies.
func unfiltered[T any](list func(*client.Client, context.Context) iter.Seq2[T, error]) func(context.Context, connection, query) iter.Seq2[T, error] {
	return func(ctx context.Context, s connection, _ query) iter.Seq2[T, error] { return list(s.Client, ctx) }
}

type shower interface {
	name() string
	show(context.Context, connection, query) error
}

var kinds = []shower{runKind, anyTask{}, deviceKind, approvalKind, tokenKind, invitationKind, workflowKind, workspaceKind, gatewayKind, modelKind, scheduleKind, triggerKind, notifierKind}

func getCommand() *cobra.Command {
	return queryCommand(query{}, &cobra.Command{
		Use:   "get KIND [NAME]",
		Short: "List runs, tasks, devices, approvals, tokens, invitations or saved resources",
		Example: `  axcrew get runs --status failed
  axcrew get tasks run_k3v7q2m5xw4a
  axcrew get task run_k3v7q2m5xw4a/test -o json
  axcrew get approvals`,
	})
}

func describeCommand() *cobra.Command {
	return queryCommand(query{describe: true}, &cobra.Command{
		Use:     "describe KIND [NAME]",
		Short:   "Show all about a run, task, device, approval, token, invitation or saved resource",
		Example: "  axcrew describe run run_k3v7q2m5xw4a\n  axcrew describe task run_k3v7q2m5xw4a/test\n  axcrew describe device mac-mini",
	})
}

func queryCommand(q query, cmd *cobra.Command) *cobra.Command {
	for _, k := range kinds {
		cmd.ValidArgs = append(cmd.ValidArgs, k.name()+"s")
	}
	cmd.Long = cmd.Short + ".\n\nA KIND is singular or plural. A task's NAME is RUN/TASK, and RUN alone means all of its tasks.\n" +
		"Any other is an applied Task's. The saved kinds are: " + savedKinds() + "."
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		i := slices.Index(cmd.ValidArgs, strings.TrimSuffix(strings.ToLower(args[0]), "s")+"s")
		if i < 0 {
			return usagef("%q is not a kind. The kinds are: %s", args[0], strings.Join(cmd.ValidArgs, ", "))
		}
		if len(args) == 2 {
			if q.name = args[1]; q.name == "" {
				return usagef("the name is empty. Leave it out to list all")
			}
		}
		return connect(cmd, func(s connection) error { return kinds[i].show(cmd.Context(), s, q) })
	}
	flags := cmd.Flags()
	q.output.addTo(cmd)
	flags.StringVar(&q.run, "run", "", "only the tasks or approvals of this `RUN`")
	flags.StringVar(&q.status, "status", "", "only the runs or tasks with this `STATUS`")
	flags.StringVar(&q.workflow, "workflow", "", "only the runs or tasks of the workflow with this `NAME`")
	flags.BoolVar(&q.all, "all", false, "approvals that are no longer pending too")
	flags.IntVar(&q.limit, "limit", 100, "look at the latest `N` runs; 0 means all")
	return inAtespace(cmd)
}

func (k kind[T]) name() string { return k.singular }

func (k kind[T]) show(ctx context.Context, s connection, q query) error {
	for _, flag := range []string{"run", "status", "workflow", "all", "limit"} {
		if s.cmd.Flags().Changed(flag) && !slices.Contains(k.flags, flag) {
			return usagef("--%s does not apply to %ss. Leave it out", flag, k.singular)
		}
	}
	items, err := k.fetch(ctx, s, q)
	switch {
	case err != nil:
		return err
	case q.output != "" && q.name != "":
		return s.encode(q.output, items[0])
	case q.output != "":
		return s.encode(q.output, items)
	case len(items) == 0:
		s.tell("No %ss. %s", k.singular, k.empty)
		return nil
	}
	var details []string
	rows := [][]string{k.header}
	for _, item := range items {
		if rows = append(rows, k.row(item)); q.describe {
			details = append(details, k.detail(item))
		}
	}
	if q.describe {
		return s.print(strings.Join(details, "\n"))
	}
	return s.print(display.Table(rows))
}

func (k kind[T]) fetch(ctx context.Context, s connection, q query) (_ []T, err error) {
	if q.run != "" {
		q.run, err = s.spellOut(ctx, proto.RunIDs, q.run)
	}
	if q.name != "" && k.ids != "" && err == nil {
		q.name, err = s.spellOut(ctx, k.ids, q.name)
	}
	if err != nil {
		return nil, err
	}
	if q.name != "" && k.one != nil {
		item, err := k.one(ctx, s, q.name)
		return []T{item}, err
	}
	items, err := client.Collect(k.list(ctx, s, q))
	if err != nil || q.name == "" {
		return items, err
	}
	// An earlier name is a better match.
	for rank := range 3 {
		for _, item := range items {
			if names := k.names(item); rank < len(names) && names[rank] == q.name {
				return []T{item}, nil
			}
		}
	}
	return nil, proto.Errorf(proto.CodeNotFound, "there is no %s %q", k.singular, q.name).WithHint("`axcrew get %ss` lists them.", k.singular)
}
