package harness

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

//go:embed system.md
var system string

const (
	instructionFile    = "AGENTS.md"
	maxInstructionFile = 4 << 20
)

// systemPrompt holds nothing that changes by itself, such as the time, so that
// a provider's cache outlasts a restart. Instructions get an eighth of the window.
func (o Options) systemPrompt(settings config.Config, p project, workspace string, window int) string {
	type source struct {
		files       fs.FS
		name, label string
	}
	sources := []source{{os.DirFS(settings.Home), instructionFile, "the user"}}
	for _, folder := range p.folders {
		name := path.Join(folder, instructionFile)
		sources = append(sources, source{p.files, name, "the repository's " + name})
	}
	var labels, texts []string
	for _, s := range sources {
		text, err := tool.LoadText(s.files, s.name, maxInstructionFile)
		if err == nil {
			labels, texts = append(labels, s.label), append(texts, strings.TrimSpace(o.mask(text)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			o.notice(fmt.Sprintf("the instructions from %s were left out: %v", s.label, err))
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s\nWorkspace: %s\nSystem: %s/%s\n", system, workspace, runtime.GOOS, runtime.GOARCH)
	room := window / 8 * model.BytesPerToken
	for i, text := range texts {
		if share := room / (len(texts) - i); len(text) > share {
			text = tool.Head(text, share) + "\n[Cut short; read the file for the rest.]"
		}
		room = max(room-len(text), 0)
		fmt.Fprintf(&b, "\n<instructions from=%q>\n%s\n</instructions>\n", labels[i], text)
	}
	return b.String()
}
