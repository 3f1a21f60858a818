package tui

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto/privatefile"
)

const maxHistory, maxRemembered = 500, 32 << 10

// History names a file of what the user has sent, a JSON string a line. It is
// a convenience, so a file that cannot be read or written is done without.
type History string

// load returns the latest entries, the oldest first, and drops the rest once they are as many again.
func (h History) load() (entries []string) {
	data, _ := os.ReadFile(string(h))
	lines := slices.Collect(strings.Lines(string(data)))
	latest := lines[max(len(lines)-maxHistory, 0):]
	if len(lines) > 2*maxHistory {
		_ = privatefile.Write(string(h), []byte(strings.Join(latest, "")))
	}
	for _, line := range latest {
		var entry string
		if json.Unmarshal([]byte(line), &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return slices.Compact(entries)
}

// add appends in one write, so that several terminals can share the file.
func (h History) add(entry string) {
	if len(entry) > maxRemembered || os.MkdirAll(filepath.Dir(string(h)), 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(string(h), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		defer file.Close()
		_ = json.NewEncoder(file).Encode(entry)
	}
}
