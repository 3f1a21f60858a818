package crewcli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/proto"
)

func deleteCommand() *cobra.Command {
	return inAtespace(&cobra.Command{
		Use:   "delete KIND NAME...",
		Short: "Delete a run, a node, or a saved workflow, schedule, trigger or other resource",
		Long: `Delete saved resources. A Task is stopped, and this waits until it has. Runs that have started keep what they named.

A run that has ended is deleted with its logs, commits and artifacts. A node, named as "axcrew status" lists it, is taken out of the gateway.`,
		Example: "  axcrew delete task my-task\n  axcrew delete workspace app -a staging\n  axcrew delete run run_k3v7q2m5xw4a\n  axcrew delete node https://three.example.com:8765",
		Args:    cobra.MinimumNArgs(2),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			for _, name := range args[1:] {
				deleted, err := s.delete(ctx, args[0], name)
				if err != nil {
					return err
				}
				if err := s.print(deleted + " deleted\n"); err != nil {
					return err
				}
			}
			return nil
		}),
	})
}

// delete returns the full name of what it has deleted.
func (s connection) delete(ctx context.Context, kindName, name string) (string, error) {
	switch strings.TrimSuffix(strings.ToLower(kindName), "s") {
	case "run":
		id, err := s.FindRun(ctx, name)
		if err != nil {
			return "", err
		}
		return string(id), s.DeleteRun(ctx, id)
	case "node":
		return "node " + name, s.DeleteNode(ctx, name)
	}
	kind, ok := savedKind(kindName)
	if !ok {
		return "", usagef("%q cannot be deleted. The kinds that can are: runs, nodes, %s", kindName, savedKinds())
	}
	deleted, err := s.Delete(ctx, s.ref(kind, name))
	if err == nil && kind == proto.KindTask && !deleted.Status.Phase.Ended() {
		_, err = s.Wait(ctx, deleted.Status.ID)
	}
	return fmt.Sprint(deleted.Ref()), err
}
