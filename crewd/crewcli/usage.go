package crewcli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// elsewhere says what was probably meant by a word that is a command in another place.
var elsewhere = map[string]string{
	"pair": "ax crew pair", "connect": "ax crew connect", "unpair": "ax crew unpair", "install": "ax crew install",
	"crew": "ax crew", "auth": "ax auth", "doctor": "ax doctor", "secret": "ax secret",
	"up": "axcrew up", "restore": "axcrew restore",
}

// Group lists the named commands under a title of their own in root's help.
func Group(root *cobra.Command, title string, names ...string) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range root.Commands() {
		if slices.Contains(names, cmd.Name()) {
			cmd.GroupID = title
		}
	}
}

// addBuiltins adds cobra's own commands now, so that they can be found and have examples like the rest.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  " + cmd.CommandPath() + " run"
		case "completion":
			cmd.Example = "  source <(" + cmd.CommandPath() + " bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  " + shell.CommandPath() + " > completions"
			}
		}
	}
}

// checkCommand refuses a word that stands where a command should, and is none.
// Cobra does that only at the root: below it, a typo prints help and succeeds.
func checkCommand(root *cobra.Command, args []string) (*cobra.Command, error) {
	cmd, rest, _ := root.Find(args)
	if !cmd.HasSubCommands() || len(rest) == 0 || strings.HasPrefix(rest[0], "-") || strings.HasPrefix(rest[0], cobra.ShellCompRequestCmd) {
		return cmd, nil
	}
	if meant := guess(cmd, rest[0]); meant != "" {
		return cmd, fmt.Errorf("there is no command %q. Did you mean `%s`?", rest[0], meant)
	}
	return cmd, fmt.Errorf("there is no command %q", rest[0])
}

// guess returns the command that someone who typed word after cmd may want, or "".
func guess(cmd *cobra.Command, word string) string {
	if !cmd.HasParent() {
		get, _, _ := cmd.Find([]string{"get"})
		switch {
		case elsewhere[word] != "":
			return elsewhere[word]
		case word == "version":
			return cmd.Name() + " --version"
		case slices.Contains(get.ValidArgs, word):
			return get.CommandPath() + " " + word
		case slices.ContainsFunc(Commands(Options{}), func(c *cobra.Command) bool { return c.Name() == word }):
			return "axcrew " + word
		case cmd.Runnable() && strings.Contains(word, " "):
			return fmt.Sprintf("%s run %q", cmd.Name(), word)
		}
	}
	for cmd.SuggestionsMinimumDistance = 1; cmd.SuggestionsMinimumDistance <= 2; cmd.SuggestionsMinimumDistance++ {
		if near := cmd.SuggestionsFor(word); len(near) > 0 {
			return cmd.CommandPath() + " " + near[0]
		}
	}
	return ""
}

// explained rewords a check of the number of arguments, to show the command's usage.
func explained(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil {
			return nil
		}
		for n, extra := range slices.Backward(args) {
			if check(cmd, args[:n]) == nil {
				return fmt.Errorf("%q is one argument too many; put quotes around one that has spaces. Usage: %s", extra, cmd.UseLine())
			}
		}
		return fmt.Errorf("an argument is missing. Usage: %s", cmd.UseLine())
	}
}
