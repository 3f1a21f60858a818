package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
)

// runFlags say how a run is started and followed.
type runFlags struct {
	params           []string
	key, onApproval  string
	junit, repo      string
	since            string
	dirty, untracked bool
	detach, json     bool
	local            bool
	// errand is set by `do`, where a person waits for the work. Apply gives it to them without asking.
	errand, apply bool
	// pr publishes it as a pull request, and yes does so without asking about uncommitted changes.
	pr, yes bool
	// ownWorkflow is set if the workflow was found by its name in the repository.
	ownWorkflow bool
}

func runCommand(opts Options) *cobra.Command {
	var f runFlags
	return f.addTo(&cobra.Command{
		Use:   "run FILE | NAME",
		Short: "Run a workflow, and follow it to its end",
		Long: `Run a workflow, and follow it to its end. A FILE of - is standard input.
A NAME that is no file is the repository's .ax/workflows/NAME.yaml, or else a saved workflow.

Exits 0 if the run completes, 1 if it fails, and 3 if it is cancelled.
Ctrl-C cancels the run, unless --key joined one that was already there.`,
		Example: `  axcrew run fix.yaml --param issue="the flaky login test"
  axcrew run --local docs/examples/hello.yaml
  axcrew run ci --repo . --dirty --since origin/main
  axcrew run ci.yaml --key "$GITHUB_SHA" --on-approval deny --junit report.xml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.dirty = f.dirty || f.untracked && !cmd.Flags().Changed("dirty"); f.dirty {
				f.repo = cmp.Or(f.repo, ".")
			}
			submission, err := f.read(cmd, args[0])
			if err != nil {
				return err
			}
			return f.run(cmd, submission, opts)
		},
	}, opts)
}

// addTo gives cmd the flags, with f's values as their defaults.
func (f *runFlags) addTo(cmd *cobra.Command, opts Options) *cobra.Command {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.params, "param", "p", nil, "set a parameter, as `KEY=VALUE`; repeat for more")
	flags.StringVar(&f.repo, "repo", f.repo, "send the git repository in `DIR` as the workspace")
	flags.BoolVar(&f.dirty, "dirty", f.dirty, "send the changes to its tracked files too, staged or not")
	flags.BoolVar(&f.untracked, "untracked", false, "with those changes, send the untracked files that git does not ignore")
	flags.StringVar(&f.since, "since", "", "skip the tasks whose paths match no file that differs from the commit `REF`")
	flags.StringVar(&f.key, "key", "", "join the run that has this `KEY`, if there is one")
	flags.StringVar(&f.onApproval, "on-approval", "wait", "`wait|deny`: wait for a person to answer approvals, or deny them")
	flags.StringVar(&f.junit, "junit", "", "write a JUnit report to `FILE`")
	flags.BoolVarP(&f.detach, "detach", "d", false, "print the run's ID, and do not follow it")
	flags.BoolVar(&f.json, "json", false, "print each event as a line of JSON")
	if opts.Local != nil {
		flags.BoolVar(&f.local, "local", false, "use a throwaway gateway and device on this machine")
	}
	return inAtespace(cmd)
}

func (f *runFlags) check() error {
	switch {
	case f.onApproval != "wait" && f.onApproval != "deny":
		return usagef("--on-approval is wait or deny, not %q", f.onApproval)
	case f.detach && (f.local || f.json || f.junit != "" || f.onApproval == "deny"):
		return usagef("--local, --json, --junit and --on-approval deny need the run to be followed. Leave out --detach")
	case f.apply && (f.detach || f.repo == ""):
		return usagef("--apply needs a repository, and the run to be followed. Later, use: axcrew pull RUN --apply")
	case f.pr && (f.detach || f.repo == "" || f.json):
		return usagef("--pr needs a repository, and the run to be followed, without --json. Later, use: axcrew pr RUN")
	case f.untracked && !f.dirty:
		return usagef("--untracked adds to the uncommitted changes. Leave out --dirty=false")
	case strings.ContainsFunc(f.key, unicode.IsControl):
		return usagef("--key cannot have a line break or another control character")
	}
	return nil
}

// read finds a workflow: a file, or by name the repository's or a saved one.
func (f *runFlags) read(cmd *cobra.Command, name string) (s client.Submission, err error) {
	if info, err := os.Stat(name); looksLikeFile(name) || err == nil && !info.IsDir() {
		return readSubmission(cmd, name, f.params)
	}
	if file := findWorkflow(cmd.Context(), cmp.Or(f.repo, "."), name); file != "" {
		f.ownWorkflow = true
		return readSubmission(cmd, file, f.params)
	}
	if f.local {
		return s, f.listingWorkflows(cmd.Context(), usagef("there is no file %s, and no .ax/workflows/%[1]s.yaml\nGive the path of a workflow file.", name))
	}
	s.Saved = name
	s.Params, err = pairs("param", f.params)
	return s, err
}

// listingWorkflows adds the names of the repository's workflows, if it has any, to an error about one that was not found.
func (f *runFlags) listingWorkflows(ctx context.Context, err error) error {
	names := workflowNames(ctx, cmp.Or(f.repo, "."))
	if len(names) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThis repository's own workflows are: %s", err, strings.Join(names, ", "))
}

func looksLikeFile(name string) bool {
	return name == "" || name == "-" || strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}
