package crewtest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal ends the test unless got is want.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.2000v, want %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Contains ends the test unless text has all the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.4000s", part, text)
		}
	}
}

// Processes counts the live processes that have exactly these arguments.
func Processes(argv ...string) (n int) {
	want := []byte(strings.Join(argv, "\x00") + "\x00")
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if got, _ := os.ReadFile(path); bytes.Equal(got, want) {
			n++
		}
	}
	return n
}

// FilesWith lists the files under dir that hold text.
func FilesWith(t testing.TB, dir, text string) (paths []string) {
	t.Helper()
	Must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
		}
		return nil
	}))
	return paths
}

// Eventually waits for something that no event announces.
func Eventually(t testing.TB, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it did not happen")
		}
	}
}
