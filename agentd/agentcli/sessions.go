package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/session/index"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
)

func (p place) store() session.Store { return harness.Sessions(p.config) }

// find reads the session with an ID, or without one this folder's latest.
func (p place) find(ctx context.Context, id string) (string, session.State, error) {
	if id == "" {
		entries, err := index.List(ctx, p.store())
		if err != nil {
			return "", session.State{}, err
		}
		i := slices.IndexFunc(entries, func(e index.Entry) bool { return e.Dir == p.dir && e.Status != "" })
		if i < 0 {
			return "", session.State{}, badInputf("this folder has no session yet; begin one with `ax run PROMPT`")
		}
		id = entries[i].ID
	}
	state, err := p.store().Read(id, func(session.Record) {})
	return id, state, unknownSession(err)
}

// findHere refuses another folder's session, whose pending calls would act on the wrong files.
func (p place) findHere(ctx context.Context, id string) (string, error) {
	id, state, err := p.find(ctx, id)
	if err == nil && state.Dir != p.dir {
		err = badInputf("session %s belongs to %s; resume it there, or give it a new prompt", id, cmp.Or(state.Dir, "a crew task or a subagent"))
	}
	return id, err
}

func unknownSession(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, session.ErrBadID) {
		return badInputf("%w; see `ax sessions --all`", err)
	}
	return err
}

func sessionsCommand() *cobra.Command {
	var all, asJSON bool
	list := &cobra.Command{
		Use:     "list",
		Short:   "List this folder's sessions, the latest first",
		Example: "  ax sessions list --all",
		Args:    cobra.NoArgs,
		RunE: here(func(cmd *cobra.Command, p place, _ []string) error {
			entries, err := index.List(cmd.Context(), p.store())
			if err != nil {
				return err
			}
			entries = slices.DeleteFunc(entries, func(e index.Entry) bool { return !all && e.Dir != p.dir })
			return tableOrJSON(cmd, asJSON, entries, "ID\tUPDATED\tSTATUS\tTOKENS\tGOAL", func(e index.Entry) []string {
				return []string{e.ID, e.Updated.Format("2006-01-02 15:04"), string(e.Status), strconv.Itoa(e.Tokens), e.Goal}
			})
		}),
	}
	list.Flags().BoolVar(&all, "all", false, "include those of other folders, crew tasks and subagents")
	list.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd := &cobra.Command{
		Use:     "sessions",
		Short:   "List, show and fork sessions",
		Example: "  ax sessions\n  ax sessions show 4kq7tz2mwd3a",
		Args:    cobra.NoArgs,
		RunE:    list.RunE,
	}
	cmd.Flags().AddFlagSet(list.Flags())
	cmd.AddCommand(list, showCommand(), forkCommand())
	return cmd
}

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "List a session's checkpoints",
		Example: "  ax sessions show 4kq7tz2mwd3a",
		Args:    cobra.ExactArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) error {
			n := 0
			_, err := p.store().Read(args[0], func(r session.Record) {
				n++
				if kind, text := describe(r); kind != "" {
					_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%4d  %-7s %s\n", n, kind, tui.Printable(tool.Line(text)))
				}
			})
			return unknownSession(err)
		}),
	}
}

// describe returns no kind for a record that is only bookkeeping.
func describe(r session.Record) (kind, text string) {
	switch {
	case r.Goal != nil:
		return "goal", r.Goal.Text
	case r.Steer != nil:
		return "steer", r.Steer.Text
	case r.Status != nil:
		return "status", string(r.Status.To) + " " + r.Status.Reason
	case r.Result != nil:
		return "result", r.Result.Text
	case r.Compaction != nil:
		return "summary", r.Compaction.Summary
	case r.Reply != nil:
		parts := []string{r.Reply.Message.Text}
		for _, c := range r.Reply.Message.Calls {
			parts = append(parts, c.Name, c.Arguments)
		}
		return "agent", strings.Join(parts, " ")
	}
	return "", ""
}

func forkCommand() *cobra.Command {
	var at int
	cmd := &cobra.Command{
		Use:     "fork ID",
		Short:   "Copy a session up to a checkpoint, and print the copy's ID",
		Long:    "Copy a session up to a checkpoint, and print the copy's ID. Files are left as they are.",
		Example: `  ax run --session "$(ax sessions fork 4kq7tz2mwd3a --at 12)" "try it without the cache"`,
		Args:    cobra.ExactArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) error {
			id, state, err := p.find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("at") {
				at = state.Checkpoints
			} else if at < 1 || at > state.Checkpoints {
				return badInputf("session %s has checkpoints 1 to %d", id, state.Checkpoints)
			}
			if id, err = p.store().Fork(id, at); err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), id)
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&at, "at", 0, "the last `checkpoint` to keep, as numbered by \"ax sessions show\" (default: all)")
	return cmd
}
