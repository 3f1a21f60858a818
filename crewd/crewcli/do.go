package crewcli

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

func doCommand(opts Options) *cobra.Command {
	var (
		e      errand
		labels []string
	)
	f := runFlags{repo: ".", dirty: true, errand: true}
	cmd := &cobra.Command{
		Use:   "do PROMPT",
		Short: "Give this repository, as it stands, to an agent",
		Long: `Give this repository to an agent, with your uncommitted changes, and follow it. It works on a copy.
On a terminal you can then reply, see the diff, apply its work to your files, or leave it. A PROMPT of - is standard input.

It runs the repository's .ax/workflows/do.yaml with the parameter prompt, or else a workflow of one task, named do.
Exits as "run" does.`,
		Example: `  axcrew do "fix the flaky login test" --check "go test ./..."
  axcrew do --local "explain how errors are handled"
  axcrew do --best-of 3 --check "make test" "make the parser faster"
  axcrew do --detach --device os=darwin "make it build on macOS"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if e.prompt, err = readPrompt(cmd, args); err != nil {
				return err
			}
			if e.bestOf < 1 {
				return usagef("--best-of needs at least one try")
			}
			if e.device, err = pairs("device", labels); err != nil {
				return err
			}
			params, err := pairs("param", f.params)
			if err != nil {
				return err
			}
			submission, err := e.submission(cmd.Context(), cmp.Or(f.repo, "."), params)
			if err != nil {
				return err
			}
			return f.run(cmd, submission, opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&e.check, "check", "", "a `SCRIPT` that must pass; if it fails, the agent gets its output and tries again")
	flags.StringVar(&e.agent, "agent", "", "use a device's outside agent of this `NAME`")
	flags.StringVar(&e.model, "model", "", "use the model of this `NAME`, and not the device's default")
	flags.StringArrayVar(&labels, "device", nil, "use a device with this label, as `KEY=VALUE`; repeat for more")
	flags.IntVar(&e.bestOf, "best-of", 1, "have `N` agents try it, and a judge choose among those that pass")
	flags.BoolVar(&e.debug, "debug", false, "allow ssh and forward into the task")
	flags.BoolVar(&f.apply, "apply", false, "if the run completes, apply its work to your files without asking")
	flags.BoolVar(&f.pr, "pr", false, "if the run completes, push its work and open a pull request, as \"pr\" does")
	flags.BoolVar(&f.yes, "yes", false, "with --pr, push your uncommitted changes without asking")
	return f.addTo(cmd, opts)
}

func readPrompt(cmd *cobra.Command, args []string) (string, error) {
	if prompt := strings.Join(args, " "); prompt != "-" {
		return prompt, nil
	}
	data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxPrompt+1))
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}
