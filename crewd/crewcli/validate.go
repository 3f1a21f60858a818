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
	if s.File = file; file == "-" {
		s.File = "stdin"
		s.Workflow, err = readWorkflowFrom(cmd.InOrStdin(), s.File)
	} else {
		s.Workflow, err = readWorkflow(file)
	}
	return s, err
}

func readWorkflow(file string) ([]byte, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, usagef("%w\nGive the path of a workflow file.", err)
	}
	defer opened.Close()
	return readWorkflowFrom(opened, file)
}

func readWorkflowFrom(r io.Reader, file string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, proto.MaxWorkflowBytes+1))
	if err != nil {
		return nil, usagef("%w\nGive the path of a workflow file.", err)
	}
	if len(data) == 0 || len(data) > proto.MaxWorkflowBytes {
		_, _, err = manifest.Validate(file, data, nil) // It says why there is no point in sending it.
	}
	return data, err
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
