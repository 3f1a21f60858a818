// Package crewtest drives the real axcrew and ax programs from tests.
package crewtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Timeout is how long anything is waited for before a test fails.
var Timeout = 2 * time.Minute

// Root is the module's folder, and bin has the programs. [Main] sets both.
var Root, bin string

// Main builds the programs once, with the race detector if the tests have it, and runs the tests.
// If CREWTEST_BIN names a folder, they are kept there, which saves linking them at the next run.
func Main(m *testing.M) {
	kept := os.Getenv("CREWTEST_BIN")
	bin = kept
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if kept == "" {
		defer os.RemoveAll(bin)
	}
	m.Run()
}

func build() error {
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	Root = filepath.Dir(strings.TrimSpace(string(gomod)))
	if bin == "" {
		if bin, err = os.MkdirTemp("", "axcrew-bin-"); err != nil {
			return err
		}
	}
	args := []string{"build", "-ldflags=-w", "-o", bin + "/"}
	if Race() {
		args = append(args, "-race")
	}
	cmd := exec.Command("go", append(args, "./crewd/cmd/axcrew", "./agentd/cmd/ax")...)
	cmd.Dir = Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return os.Chmod(bin, 0o755) // some tests run them as another user
}

// Program returns the path of axcrew or ax.
func Program(name string) string { return filepath.Join(bin, name) }

// dependOnSources lists the source folders. The go command notes what a test
// reads, so it then does not reuse a result after the programs have changed.
var dependOnSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir(Root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
})

// Race reports whether the programs have the race detector, which makes them many times slower.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
