package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// MaxOutputsBytes bounds the AX_OUTPUT file.
const MaxOutputsBytes = 128 << 10

// Outputs reads the AX_OUTPUT file, which a `debug` task may still be changing. The map is never nil.
func (ws *Workspace) Outputs() (map[string]string, error) {
	dir, outputs := filepath.Join(ws.dir, exchangeDir), map[string]string{}
	if _, err := os.Lstat(filepath.Join(dir, outputsFile)); errors.Is(err, fs.ErrNotExist) {
		return outputs, nil
	}
	files := hostfs.New(dir, nil, nil)
	defer files.Close()
	file, err := files.Open(outputsFile)
	if err != nil {
		return outputs, errors.New("it must be a plain file")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxOutputsBytes+1))
	if err != nil {
		return outputs, errors.New("it must be a plain file")
	}
	if len(data) > MaxOutputsBytes {
		return outputs, fmt.Errorf("it can have at most %d KiB", MaxOutputsBytes>>10)
	}
	return outputs, parseOutputs(string(data), outputs)
}

var outputLine = regexp.MustCompile(`^\s*([\pL\pM\pN_.-]+)(=|<<)(.*)$`)

// parseOutputs reads key=value lines, and values of several lines between key<<END and END.
func parseOutputs(text string, outputs map[string]string) error {
	if !utf8.ValidString(text) {
		return errors.New("it must be UTF-8 text")
	}
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		match := outputLine.FindStringSubmatch(lines[i])
		switch {
		case strings.TrimSpace(lines[i]) == "":
		case match == nil:
			return fmt.Errorf("line %d is not key=value. For a value of several lines, write key<<END, the lines, then END", i+1)
		case match[2] == "=":
			outputs[match[1]] = match[3]
		default:
			n := slices.Index(lines[i+1:], match[3])
			if n < 0 {
				return fmt.Errorf("the value that starts on line %d has no closing line %q", i+1, match[3])
			}
			outputs[match[1]] = strings.Join(lines[i+1:i+1+n], "\n")
			i += n + 1
		}
	}
	return nil
}
