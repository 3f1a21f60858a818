package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/device/outputs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// Outputs reads the AX_OUTPUT file, which a `debug` task may still be changing. The map is never nil.
func (ws *Workspace) Outputs() (map[string]string, error) {
	dir, values := filepath.Join(ws.dir, exchangeDir), map[string]string{}
	if _, err := os.Lstat(filepath.Join(dir, outputsFile)); errors.Is(err, fs.ErrNotExist) {
		return values, nil
	}
	files := hostfs.New(dir, nil, nil)
	defer files.Close()
	file, err := files.Open(outputsFile)
	if err != nil {
		return values, errors.New("it must be a plain file")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, outputs.MaxBytes+1))
	if err != nil {
		return values, errors.New("it must be a plain file")
	}
	if len(data) > outputs.MaxBytes {
		return values, fmt.Errorf("it can have at most %d KiB", outputs.MaxBytes>>10)
	}
	return values, outputs.Parse(string(data), values)
}

// AddOutputs adds lines to the AX_OUTPUT file that a sandbox's commands see.
func AddOutputs(box sandbox.Remote, lines string) error {
	files, err := box.FilesAt(ExchangeFolder)
	if err != nil {
		return err
	}
	var before []byte
	if info, err := files.Stat(outputsFile); err == nil && info.Mode().IsRegular() && info.Size() <= outputs.MaxBytes {
		before, _ = files.ReadFile(outputsFile) // what cannot be read is better replaced
	}
	if len(before)+len(lines) > outputs.MaxBytes {
		return fmt.Errorf("not set: all that is set can have at most %d KiB. Empty $AX_OUTPUT first, or give less", outputs.MaxBytes>>10)
	}
	return files.WriteFile(outputsFile, append(before, lines...), 0o600)
}
