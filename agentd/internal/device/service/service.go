// Package service has the system start the daemon whenever its user logs in.
package service

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/proto/privatefile"
)

// A Service is a file, and the commands that make the system heed it.
type Service struct {
	File, content string
	// definition, if there is one, is a file that is there only while the commands to start run.
	definition file
	// Advice says how to watch it.
	Advice string
	// Of the commands to start, only the last must succeed, since it may not have been there before.
	start, stop [][]string
}

type file struct{ path, content string }

// A Daemon is `ax crew connect` as it should be started.
type Daemon struct {
	Program string
	// Home is AX_HOME, and Env holds further KEY=VALUE pairs.
	Home string
	Env  []string
}

// For returns the service for a system, as named by [runtime.GOOS].
func For(system string, d Daemon) (Service, error) {
	home, err := os.UserHomeDir()
	d.Env = append(d.Env, "AX_HOME="+d.Home)
	switch system {
	case "linux":
		return systemd(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), d), err
	case "darwin":
		return launchd(home, d), err
	case "windows":
		owner, err := user.Current()
		if err != nil {
			return Service{}, err
		}
		return logonTask(owner.Uid, d), nil
	}
	return Service{}, fmt.Errorf("ax knows no service manager on %s; have it start `ax crew connect`", system)
}

// Install starts the service, or starts it anew. A first install that fails leaves nothing to start at the next login.
func (s Service) Install(ctx context.Context) (err error) {
	_, absent := os.Stat(s.File)
	defer func() {
		if err != nil && absent != nil {
			_ = s.Uninstall(ctx)
		}
	}()
	if err := privatefile.Write(s.File, []byte(s.content)); err != nil {
		return err
	}
	if s.definition.path != "" {
		if err := privatefile.Write(s.definition.path, []byte(s.definition.content)); err != nil {
			return err
		}
		defer os.Remove(s.definition.path)
	}
	return run(ctx, s.start)
}

// Uninstall stops the service and removes it.
func (s Service) Uninstall(ctx context.Context) error {
	if _, err := os.Stat(s.File); err != nil {
		return fmt.Errorf("no service is installed: %w", err)
	}
	return cmp.Or(run(ctx, s.stop), os.Remove(s.File))
}

// run goes on after a failure, and reports them all if the last command failed.
func run(ctx context.Context, commands [][]string) error {
	var failures []string
	for i, argv := range commands {
		if out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil { //nolint:gosec // the system's own tools
			if failures = append(failures, fmt.Sprintf("%s: %v: %s", strings.Join(argv, " "), err, out)); i == len(commands)-1 {
				return fmt.Errorf("%s\nTo do without a service, run: ax crew connect", strings.Join(failures, ""))
			}
		}
	}
	return nil
}
