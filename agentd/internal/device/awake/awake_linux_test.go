package awake

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyWorkThatLastsIsHeldAwake(t *testing.T) {
	for pattern, want := range map[string]string{"x.x.x": "", "xxxx.": "held\nreleased\n", "xx": "held\nreleased\n"} {
		dir := t.TempDir()
		standIn := "#!/bin/sh\ncd \"${0%/*}\"; echo held >>said; shift 3; \"$@\"; echo released >>said\n"
		if err := os.WriteFile(filepath.Join(dir, "systemd-inhibit"), []byte(standIn), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
		ticks, looks := make(chan time.Time, len(pattern)), 0
		for range pattern {
			ticks <- time.Time{}
		}
		ctx, cancel := context.WithCancel(t.Context())
		While(ctx, ticks, func() bool {
			if looks++; looks == len(pattern) {
				cancel()
			}
			return pattern[looks-1] == 'x'
		}, slog.New(slog.DiscardHandler))
		cancel()
		if said, _ := os.ReadFile(filepath.Join(dir, "said")); string(said) != want {
			t.Errorf("working at %s: got %q, want %q", pattern, said, want)
		}
	}
}
