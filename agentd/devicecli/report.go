package devicecli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/shirou/gopsutil/v4/host"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/proto"
)

// report writes what a bug report needs. It reads no settings, keys or secrets, so it cannot give any away.
func (d *doctor) report(ctx context.Context, home string, w io.Writer) error {
	var text strings.Builder
	line := func(name string, value any) { fmt.Fprintf(&text, "%-8s %v\n", name, value) }
	system, _, version, _ := host.PlatformInformationWithContext(ctx) // What is not known is left blank.
	kernel, _ := host.KernelVersionWithContext(ctx)
	git, _ := commits.Own("").Text(ctx, "--version")
	line("ax", fmt.Sprintf("%s, for %s/%s", proto.Release(), runtime.GOOS, runtime.GOARCH))
	line("system", fmt.Sprintf("%s %s, kernel %s", system, version, kernel))
	line("root", os.Geteuid() == 0)
	line("git", git)
	advice := inSandbox(home, func(backend *local.Backend, dir string) finding {
		p := d.prove(ctx, backend, dir)
		line("sandbox", fmt.Sprintf("%s was tried, and %s is offered", p.Tried, p.Level()))
		line("limits", backend.Limitable())
		for _, t := range p.Trials {
			if t.Err != nil {
				line(string(broken), fmt.Sprintf("it %s: %v", t.Claim, t.Err))
			} else {
				line(string(works), "it "+t.Claim)
			}
		}
		return finding{text: backend.Advice()}
	})
	if advice.text != "" {
		line(string(limited), advice.text)
	}
	report := text.String()
	if own, err := os.UserHomeDir(); err == nil && len(own) > 1 {
		report = strings.ReplaceAll(report, own, "~")
	}
	_, err := io.WriteString(w, report)
	return err
}
