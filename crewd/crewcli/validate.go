package crewcli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/proto"
)

func readSubmission(cmd *cobra.Command, file string, params []string) (s client.Submission, err error) {
	if s.Params, err = pairs("param", params); err != nil {
		return s, err
	}
	source := cmd.InOrStdin()
	if s.File = "stdin"; file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return s, usagef("%w\nGive the path of a workflow file.", err)
		}
		defer opened.Close()
		s.File, source = file, opened
	}
	if s.Workflow, err = io.ReadAll(io.LimitReader(source, proto.MaxWorkflowBytes+1)); err != nil {
		return s, usagef("%w\nGive the path of a workflow file.", err)
	}
	if len(s.Workflow) == 0 || len(s.Workflow) > proto.MaxWorkflowBytes {
		_, _, err = manifest.Validate(s.File, s.Workflow, nil) // It says why there is no point in sending it.
	}
	return s, err
}

func validateCommand() *cobra.Command {
	var params []string
	cmd := &cobra.Command{
		Use:     "validate FILE...",
		Short:   "Check workflows and other manifests, without a gateway",
		Example: "  axcrew validate fix.yaml\n  axcrew validate workflows/*.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			var failures []error
			for _, file := range files {
				s, err := readSubmission(cmd, file, params)
				var docs []manifest.Document
				var warnings []proto.Problem
				if err == nil {
					docs, warnings, err = manifest.Validate(s.File, s.Workflow, s.Params)
				}
				if e, ok := errors.AsType[*proto.Error](err); ok && e.Code == proto.CodeInvalid {
					e.Hint = "" // It points to this command.
				}
				if failures = append(failures, err); err == nil {
					warn(cmd, warnings)
					fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s\n", display.Line(s.File), summarize(docs))
				}
			}
			return errors.Join(failures...)
		},
	}
	cmd.Flags().StringArrayVarP(&params, "param", "p", nil, "check a parameter too, as `KEY=VALUE`")
	return cmd
}

// summarize names what can be run of a file, or else counts its documents.
func summarize(docs []manifest.Document) string {
	var runnable []string
	for _, doc := range docs {
		if doc.Plan != nil {
			runnable = append(runnable, doc.Plan.Name+", "+display.Plural(len(doc.Plan.Tasks), "task"))
		}
	}
	if len(runnable) == 0 {
		return display.Plural(len(docs), "resource")
	}
	return strings.Join(runnable, "; ")
}
