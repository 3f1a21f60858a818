package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/files"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/shell"
	"github.com/axcrew/axcrew/proto/lazy"
)

var pictureMention = lazy.Regexp(`(?i)(?:^|\s)@(?:"([^"]+\.(?:png|jpe?g|gif|webp))"|(\S+\.(?:png|jpe?g|gif|webp))\b)`)

// prompt attaches the pictures that the user's text names as @FILE. A name that is no file stays text.
func (p place) prompt(text string) (session.Prompt, error) {
	prompt := session.Prompt{Text: text}
	for _, m := range pictureMention().FindAllStringSubmatch(text, -1) {
		name := m[1] + m[2]
		if home, err := os.UserHomeDir(); err == nil && name[:2] == "~/" {
			name = filepath.Join(home, name[2:])
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(p.dir, name)
		}
		image, err := files.Image(os.DirFS(filepath.Dir(name)), filepath.Base(name))
		if err == nil {
			prompt.Images = append(prompt.Images, image)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return prompt, badInput{err}
		}
	}
	return prompt, nil
}

// runOwn runs a command that the user typed, with their own rights. The agent is told of it with the next prompt.
func (c *chat) runOwn(ctx context.Context, script string) error {
	const toldBytes = 16 << 10
	if c.done != nil {
		return errBusy
	}
	argv := []string{cmp.Or(os.Getenv("SHELL"), "sh"), "-c", script}
	if runtime.GOOS == "windows" {
		argv = []string{"powershell", "-NoProfile", "-Command", script}
	}
	c.background(ctx, func(ctx context.Context) error {
		var out shell.Capture
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // the user's own command
		cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.dir, &out, &out, time.Second
		shell.StopWithChildren(cmd)
		err := cmd.Run()
		text := tool.OnScreen(out.Take(nil))
		if err != nil {
			text += fmt.Sprintf("[%v]", err)
		}
		c.screen.Print(cmp.Or(text, "(no output)"))
		c.unheard = append(c.unheard, fmt.Sprintf("The user ran this command:\n$ %s\n%s", script, tool.Clip(c.withoutKeys(text), toldBytes)))
		return nil
	})
	return nil
}

// withoutKeys hides the models' keys that are in the user's environment, which the agent's own commands never get.
func (p place) withoutKeys(text string) string {
	const shortest = 8 // Less is a local server's placeholder.
	others := p.config.WithoutKeys(os.Environ())
	for _, pair := range os.Environ() {
		if _, key, _ := strings.Cut(pair, "="); len(key) >= shortest && !slices.Contains(others, pair) {
			text = strings.ReplaceAll(text, key, "***")
		}
	}
	return text
}
