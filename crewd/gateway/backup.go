package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/events"
)

// Restore makes a gateway of one node from a backup, in a home that has none. If it fails, it leaves nothing.
func Restore(ctx context.Context, home string, r io.Reader, logger *slog.Logger) error {
	dir := filepath.Join(home, gatewayDir)
	if _, err := os.Stat(dir); err == nil {
		return fmt.Errorf("%s already has a gateway\nStop it and move that folder aside, or set AXCREW_HOME to another folder", dir)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(home, "restoring-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	s, err := openStore(ctx, staging, nil, logger)
	if err != nil {
		return err
	}
	if err := errors.Join(s.restore(ctx, staging, r), s.end()); err != nil {
		return err
	}
	return os.Rename(staging, dir)
}

func (s *store) restore(ctx context.Context, dir string, r io.Reader) error {
	contents, err := s.contents(ctx)
	if err != nil {
		return err
	}
	if err := contents.Load(ctx, r); err != nil {
		return fmt.Errorf("cannot restore from this file: %w", err)
	}
	if err := s.doubt(ctx); err != nil {
		return err
	}
	return writeKeys(dir, contents.Keys)
}

// doubt records that the gateway may have done more than the log says, so that no attempt starts twice.
func (s *store) doubt(ctx context.Context) error {
	contents, err := s.contents(ctx)
	if err != nil {
		return err
	}
	head, err := contents.Log.Head(ctx)
	if err != nil {
		return err
	}
	// Nobody knows how far the lost history went, but it had less than an event for each microsecond.
	now := time.Now()
	restored := events.Event{Time: now, Payload: events.GatewayRestored{LastSeq: head.Seq}}
	head.Seq = max(head.Seq, uint64(now.UnixMicro()))
	_, err = contents.Log.Append(ctx, head, []events.Event{restored})
	return err
}
