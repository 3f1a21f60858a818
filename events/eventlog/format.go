package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Format 2 has output in subjects of its own, and snapshots of the crew. Format 3 has revisions, and runs that grow.
// Format 4 has output as bytes.
// Every log of an earlier format is also one of the next.
const (
	formatKey = "axcrew.format"
	format    = "4"
	// formatGuard has one message, which is no commit. A scheduler of an earlier format reads it as a mark, fails, and so never
	// writes after it. The stream's metadata says the same more clearly, but a node can be elected before it hears of that.
	formatGuard         = secondGuard + format
	secondGuard Subject = markPrefix + "format"
)

// isGuard reports whether s is the guard of this format or an earlier one. A mark's key is in hex, and so cannot be taken for one.
func (s Subject) isGuard() bool { return strings.HasPrefix(string(s), string(secondGuard)) }

func checkFormat(found string) error {
	if !slices.Contains([]string{"1", "2", "3", format}, found) {
		return fmt.Errorf("the log has format %s, and this axcrew reads up to format %s: upgrade axcrew", found, format)
	}
	return nil
}

// Upgrade shuts out the programs of an earlier format, and must come before a scheduler's first write. It
// changes no message, and can be repeated. It reports whether it has moved the log's head.
func (l *Log) Upgrade(ctx context.Context) (moved bool, err error) {
	stream, err := l.js.Stream(ctx, StreamName)
	if err != nil {
		return false, err
	}
	config := stream.CachedInfo().Config
	if err := checkFormat(config.Metadata[formatKey]); err != nil {
		return false, err
	}
	if config.Metadata[formatKey] != format {
		config.Metadata[formatKey], config.Duplicates = format, duplicateWindow
		if _, err := l.js.UpdateStream(ctx, config); err != nil {
			return false, fmt.Errorf("upgrade the log: %w", err)
		}
	}
	if guarded, err := l.Has(ctx, formatGuard); err != nil || guarded {
		return false, err
	}
	head, err := l.Head(ctx)
	if err == nil {
		_, err = l.Copy(ctx, head, Commit{Head: head, Subject: formatGuard, Data: []byte("format " + format + "\n")})
	}
	return true, err
}
