package crewcli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save all of a running gateway's data",
		Long:    "Save all of a running gateway's data. The file has its keys too, so keep it as safe as the gateway.",
		Example: "  axcrew backup crew.tar.gz",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			// An earlier backup of that name stays until this one is whole.
			file, err := os.CreateTemp(filepath.Dir(args[0]), ".axcrew-backup-*")
			if err != nil {
				return usagef("%w\nChoose a folder that you can write to.", err)
			}
			defer os.Remove(file.Name())
			if err := errors.Join(s.Backup(ctx, file), file.Sync(), file.Close()); err != nil {
				return err
			}
			if err := os.Rename(file.Name(), args[0]); err != nil {
				return err
			}
			s.tell("Saved %s. To make a gateway from it: axcrew restore %[1]s", args[0])
			return nil
		}),
	}
}
