package crewcli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// inAtespace gives a command the flag that [session.atespace] reads.
func inAtespace(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringP("atespace", "a", proto.DefaultAtespace, "the `NAMESPACE` of saved resources")
	return cmd
}

func (s connection) atespace() string {
	atespace, _ := s.cmd.Flags().GetString("atespace")
	return atespace
}

func (s connection) ref(kind proto.Kind, name string) proto.Ref {
	return proto.Ref{Kind: kind, Atespace: s.atespace(), Name: name}
}

// savedKind reads a kind of saved resource, singular or plural.
func savedKind(word string) (proto.Kind, bool) {
	word = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(word), ".ax.io"), "s")
	kinds := proto.Kinds()
	if i := slices.IndexFunc(kinds, func(k proto.Kind) bool { return k.Word() == word }); i >= 0 {
		return kinds[i], true
	}
	return "", false
}

// savedKinds lists them for a sentence.
func savedKinds() string {
	var words []string
	for _, kind := range proto.Kinds() {
		words = append(words, kind.Word()+"s")
	}
	return strings.Join(words, ", ")
}

func warn(cmd *cobra.Command, warnings []proto.Problem) {
	for _, w := range warnings {
		w.Message = "warning: " + w.Message
		fmt.Fprintln(cmd.ErrOrStderr(), display.Line(w.String()))
	}
}

func applyCommand() *cobra.Command {
	var file string
	cmd := inAtespace(&cobra.Command{
		Use:   "apply -f FILE",
		Short: "Save the workflows, schedules, triggers and other resources of a file",
		Long: `Save all the resources of a file, or none if any has a mistake. A FILE of - is standard input.

A Task starts at once. Applying it again changes nothing, unless it has changed: then its run is replaced.`,
		Example: "  axcrew apply -f task.yaml\n  axcrew watch task my-task",
		Args:    cobra.NoArgs,
		RunE: connected(func(ctx context.Context, s connection, _ []string) error {
			read, err := readSubmission(s.cmd, file, nil)
			if err != nil {
				return err
			}
			if len(read.Workflow) > proto.MaxAppliedBytes {
				return usagef("%s is larger than the limit of %d MiB for saved resources", read.File, proto.MaxAppliedBytes>>20)
			}
			applied, err := s.Apply(ctx, read.File, read.Workflow, s.atespace())
			warn(s.cmd, applied.Warnings)
			for _, r := range applied.Resources {
				err = s.print(fmt.Sprintf("%s %s\n", r.Ref, r.Outcome))
			}
			return err
		}),
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "the `FILE` to apply")
	_ = cmd.MarkFlagRequired("file")
	return cmd
}
