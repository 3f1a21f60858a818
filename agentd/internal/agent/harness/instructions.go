package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/lazy"
)

const maxInstructionFile = 4 << 20

// instructionFiles are the names that agents have for a folder's instructions. The first that is there counts.
var instructionFiles = []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"}

// mention matches a Markdown file that instructions include: as @NAME outside code, or as all that they say,
// which is what a link becomes where git makes none.
var mention = lazy.Regexp("(?s)```.*?```|`[^`\n]*`|(?:^|\\s)@([\\w./-]+\\.md)\\b|^([\\w./-]+\\.md)$")

// An instruction is one file's text, and whose it is.
type instruction struct{ from, text string }

// instructions returns the user's, and then the repository's from its root down to the workspace.
func (o Options) instructions(settings config.Config, p project) []instruction {
	r := instructionReader{Options: o, files: os.DirFS(settings.Home), owner: "the user", seen: map[string]bool{}}
	r.read(instructionFiles[0])
	r.files, r.owner, r.seen = p.files, "the repository", map[string]bool{}
	for _, folder := range p.folders {
		for _, name := range instructionFiles {
			if r.read(path.Join(folder, name)) {
				break
			}
		}
	}
	return r.found
}

type instructionReader struct {
	Options
	files fs.FS
	owner string
	seen  map[string]bool
	found []instruction
}

// read adds a file and those that it includes, each once. It reports whether the file is there.
func (r *instructionReader) read(name string) bool {
	const mostFiles = 50
	if r.seen[name] || len(r.found) >= mostFiles {
		return true
	}
	text, err := tool.LoadText(r.files, name, maxInstructionFile)
	if errors.Is(err, fs.ErrNotExist) || !fs.ValidPath(name) {
		return false
	}
	r.seen[name] = true
	from := r.owner + "'s " + name
	if err != nil {
		r.notice(fmt.Sprintf("the instructions from %s were left out: %v", from, err))
		return true
	}
	text = strings.TrimSpace(r.Mask.Apply(text))
	r.found = append(r.found, instruction{from, text})
	for _, m := range mention().FindAllStringSubmatch(text, -1) {
		if included := m[1] + m[2]; included != "" {
			r.read(path.Join(path.Dir(name), included))
		}
	}
	return true
}
