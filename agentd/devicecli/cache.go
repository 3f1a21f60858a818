package devicecli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/device"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

func clearCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clear",
		Short:   "Delete the cached repositories, builds, setups and images that no task is using",
		Example: "  ax crew clear",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			var freed, left int64
			for _, dir := range []string{dir, device.LocalDir(filepath.Dir(dir))} {
				before, _ := measureCache(dir)
				if err := device.ClearCache(cmd.Context(), dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
				after, _ := measureCache(dir)
				freed, left = freed+max(before-after, 0), left+after
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Freed %s, and left %s.\n", size(freed), size(left))
			return nil
		}),
	}
}

// showCache writes what the cache in a device's folder holds, under a heading.
func showCache(w io.Writer, heading, dir string) error {
	settings, err := config.Load(filepath.Dir(dir))
	if err != nil {
		return err
	}
	total, kinds := measureCache(dir)
	_, err = fmt.Fprintf(w, "%-9s %s of %s (free it with: ax crew clear)\n%s", heading, size(total), size(settings.Crew.CacheSize.Bytes()), kinds)
	return err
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
