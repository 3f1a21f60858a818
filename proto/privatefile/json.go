package privatefile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// JSON is a private file that holds a T, which has a field "format" or "version".
type JSON[T any] struct {
	Path string
	// Format is the newest that this program can read.
	Format int
	// Remedy is a sentence that says what to do if the file is damaged.
	Remedy string
}

// Read returns the zero T if there is no file. Its errors quote nothing from the file.
func (f JSON[T]) Read() (content T, _ error) {
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return content, nil
	} else if err != nil {
		return content, err
	}
	var header struct{ Format, Version int }
	_ = json.Unmarshal(data, &header) // If it fails, there is no format.
	switch format := max(header.Format, header.Version); {
	case format > f.Format:
		return content, fmt.Errorf("%s is from a newer AXCrew. Upgrade this program", f.Path)
	case format < 1 || json.Unmarshal(data, &content) != nil:
		return *new(T), fmt.Errorf("%s is damaged. %s", f.Path, f.Remedy)
	}
	return content, nil
}

// Write is like [Write].
func (f JSON[T]) Write(content T) error {
	data, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	return Write(f.Path, append(data, '\n'))
}

// Update saves what change makes of the content, unless that fails. Other processes that update the file wait meanwhile.
func (f JSON[T]) Update(ctx context.Context, change func(*T) error) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.Path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	content, err := f.Read()
	if err != nil {
		return err
	}
	if err := change(&content); err != nil {
		return err
	}
	return f.Write(content)
}
