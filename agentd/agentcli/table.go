package agentcli

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
)

// table prints a row for each item. The cells may be a stranger's text.
func table[T any](cmd *cobra.Command, items []T, header string, row func(T) []string) error {
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, header)
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = tui.Printable(tool.Line(cell))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}

// tableOrJSON is for a command that has --json. It prints a list even of nothing.
func tableOrJSON[T any](cmd *cobra.Command, asJSON bool, items []T, header string, row func(T) []string) error {
	if asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(append([]T{}, items...))
	}
	return table(cmd, items, header, row)
}

func notices(cmd *cobra.Command) func(string) {
	return func(text string) { cmd.PrintErrln(tui.Printable(text)) }
}
