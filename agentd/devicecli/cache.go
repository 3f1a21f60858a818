package devicecli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/device"
)

func clearCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clear",
		Short:   "Delete the cached repositories, builds, setups and images that no task is using",
		Example: "  ax crew clear",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			if _, err := device.LoadIdentity(dir); err != nil {
				return err
			}
			before, _ := measureCache(dir)
			if err := device.ClearCache(cmd.Context(), dir); err != nil {
				return err
			}
			after, _ := measureCache(dir)
			fmt.Fprintf(cmd.ErrOrStderr(), "Freed %s, and left %s.\n", size(max(before-after, 0)), size(after))
			return nil
		}),
	}
}

// measureCache returns its size, and a line for each kind of thing in it.
func measureCache(dir string) (total int64, lines string) {
	var text strings.Builder
	for _, h := range device.Holdings(dir) {
		total += h.Bytes
		fmt.Fprintf(&text, "  %-13s %4d  %s\n", h.What, h.Count, size(h.Bytes))
	}
	return total, text.String()
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
