package agentcli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/memory"
)

// remembering is what the memory commands have in common.
type remembering struct {
	session           string
	json, global, pin bool
}

func memoryCommand() *cobra.Command {
	var r remembering
	cmd := &cobra.Command{
		Use: "memory", Short: "List, add and forget what the agent remembers", Example: "  ax memory\n  ax memory add \"tests need Docker\"",
		Args: cobra.NoArgs, RunE: r.with(r.list),
	}
	list := &cobra.Command{
		Use: "list [PROMPT]", Short: "List the facts that apply in this folder, or those that a prompt would recall",
		Example: "  ax memory list\n  ax memory list \"run the tests\"", Args: cobra.MaximumNArgs(1), RunE: r.with(r.list),
	}
	add := &cobra.Command{
		Use: "add TEXT", Short: "Remember a fact in this project, and print its ID",
		Example: "  ax memory add \"tests need Docker\"\n  ax memory add --global --pin \"answer briefly\"", Args: cobra.ExactArgs(1), RunE: r.with(r.add),
	}
	cmd.AddCommand(list, add, &cobra.Command{
		Use: "forget ID", Short: "Forget a fact", Example: "  ax memory forget 3f9a1c07b2e4", Args: cobra.ExactArgs(1),
		RunE: r.with(func(cmd *cobra.Command, v memory.View, args []string) error { return v.Forget(cmd.Context(), args[0]) }),
	})
	cmd.PersistentFlags().StringVar(&r.session, "session", "", "use the memory of the session with this `ID` too")
	cmd.Flags().BoolVar(&r.json, "json", false, "print JSON")
	list.Flags().BoolVar(&r.json, "json", false, "print JSON")
	add.Flags().BoolVar(&r.global, "global", false, "remember it in every project")
	add.Flags().BoolVar(&r.pin, "pin", false, "recall it whatever the prompt")
	return cmd
}

func (r *remembering) with(run func(*cobra.Command, memory.View, []string) error) func(*cobra.Command, []string) error {
	return here(func(cmd *cobra.Command, p place, args []string) error {
		v := harness.Memory(p.config, p.dir, r.session)
		defer v.Close()
		return run(cmd, v, args)
	})
}

func (r *remembering) list(cmd *cobra.Command, v memory.View, args []string) (err error) {
	var facts []memory.Fact
	if len(args) > 0 {
		facts, err = v.Recall(cmd.Context(), args[0])
	} else {
		facts, err = v.List(cmd.Context(), -1)
	}
	if err != nil {
		return err
	}
	return tableOrJSON(cmd, r.json, facts, "ID\tSCOPE\tADDED\tFACT", func(f memory.Fact) []string {
		if f.Pinned {
			f.Scope += ", pinned"
		}
		return []string{f.ID, string(f.Scope), f.Time.Local().Format(time.DateOnly), f.Text}
	})
}

func (r *remembering) add(cmd *cobra.Command, v memory.View, args []string) error {
	scope := memory.Project
	switch {
	case r.global && r.session != "":
		return badInputf("a fact is either --global or a --session's")
	case r.global:
		scope = memory.Global
	case r.session != "":
		scope = memory.Session
	}
	f, err := v.Add(cmd.Context(), scope, args[0], r.pin)
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), f.ID)
	}
	return err
}
