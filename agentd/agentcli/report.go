package agentcli

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
)

func (c *chat) status(ctx context.Context, _ string) error {
	e, err := c.endpoint()
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Folder:  %s\nModel:   %s/%s, with a window of %d tokens\n", c.dir, e.Provider, e.Name, e.ContextWindow)
	if c.session != "" {
		_, state, err := c.find(ctx, c.session)
		if err != nil {
			return err
		}
		state.Goal.Answer = "" // it is on the screen
		text += describeGoal(c.session, state)
	}
	c.screen.Print(text)
	return nil
}

func (c *chat) agents(context.Context, string) error {
	settings, err := c.settings()
	if err == nil {
		c.screen.Print(fmt.Sprintf("Subagents nest %d deep, and %d work at once. To change that, set subagents in %s",
			settings.Subagents.MaxDepth(), settings.Subagents.Concurrency.Limit(), c.config.Path()))
	}
	return err
}

func (c *chat) permissions(context.Context, string) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	o, _ := c.options(c.place) // checked at the start
	var b strings.Builder
	for i, p := range append([]permission.Policy{permission.Defaults(false).With(settings.Permissions)}, settings.Limits...) {
		if p = p.Allowing(o.Allow); i > 0 {
			b.WriteString("This project also limits:\n")
		}
		b.WriteString(p.String())
	}
	c.screen.Print(b.String() + "To change them, set permissions in " + c.config.Path())
	return nil
}

func (c *chat) system(ctx context.Context, _ string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	busy, err := cpu.PercentWithContext(ctx, 200*time.Millisecond, false)
	memory, memErr := mem.VirtualMemoryWithContext(ctx)
	if err = cmp.Or(err, memErr); err != nil {
		return err
	}
	gpus, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=name,utilization.gpu,memory.used,memory.total", "--format=csv,noheader").Output()
	if err != nil {
		gpus = []byte("none that nvidia-smi reports")
	}
	c.screen.Print(fmt.Sprintf("CPU:     %.0f%% of %d cores\nMemory:  %d of %d MiB\nGPU:     %s", busy[0], runtime.NumCPU(), memory.Used>>20, memory.Total>>20, gpus))
	return nil
}
