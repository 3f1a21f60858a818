package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a gateway from a backup",
		Long: `Make a gateway from a backup, in an AXCREW_HOME that has none. Started at the old
address, it is found by its devices, and old tokens work. Tasks that had not ended
get an unknown outcome, unless their devices are still running them.`,
		Example: "  axcrew restore crew.tar.gz\n  axcrew up --url https://crew.example.com:8765",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, err := pairing.Home()
			if err != nil {
				return err
			}
			file, err := os.Open(args[0])
			if err != nil {
				return proto.Errorf(proto.CodeInvalid, "%v", err).WithHint("Give a file that axcrew backup made.")
			}
			defer file.Close()
			if err := gateway.Restore(cmd.Context(), home, file, slog.New(slog.NewTextHandler(os.Stderr, nil))); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "Restored. Start it with `axcrew up`, then revoke again any device or token that was revoked after the backup.")
			return nil
		},
	}
}
