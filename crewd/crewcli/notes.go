package crewcli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// withNotes uses the user's gateway outside any command, and returns what a command would have told them.
func withNotes(use func(connection) error) (string, error) {
	var notes strings.Builder
	err := connect(tellingTo(&notes), use)
	return notes.String(), err
}

// hushed returns the connection without its messages, for what has been said already.
func (s connection) hushed() connection { return connection{s.Client, tellingTo(io.Discard)} }

func tellingTo(w io.Writer) *cobra.Command {
	var cmd cobra.Command
	cmd.SetOut(w)
	cmd.SetErr(w)
	return &cmd
}
