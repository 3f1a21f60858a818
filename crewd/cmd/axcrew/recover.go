package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/pairing"
)

func recoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recover",
		Short: "Make a gateway of one node from this node's data, when most nodes are lost",
		Long: `Make a gateway of one node from the data in AXCREW_HOME, which may be any node's of a gateway
that has lost its majority for good. Stop all the nodes first. This node may have been behind,
so tasks that had not ended get an unknown outcome, unless their devices are still running them.`,
		Example: "  axcrew recover\n  axcrew up --url https://crew.example.com:8765",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := pairing.Home()
			if err != nil {
				return err
			}
			recovery, err := gateway.Recover(cmd.Context(), home, slog.New(slog.NewTextHandler(os.Stderr, nil)))
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), `Recovered. Start it with `+"`axcrew up`"+`, at the same address.

This node's history ends at about %s. What the other nodes did without it is missing,
and so may be the last uploads. Revoke again any device or token that was revoked since.
Keep these stopped, and empty them before they join again: %s
`, recovery.LastWrite.Local().Format(time.DateTime+" MST"), strings.Join(recovery.Others, ", "))
			if recovery.Remains != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "Its data had a gap, and what followed that is left out. The old files are in %s\n", recovery.Remains)
			}
			return nil
		},
	}
}
