// Package service has the system start the daemon whenever its user logs in.
package service

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/pairing"
)

// A Service is a file, and the commands that make the system heed it.
type Service struct {
	File, content string
	// Advice says how to watch it.
	Advice string
	// Of the commands to start, only the last must succeed, since it may not have been there before.
	start, stop [][]string
}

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
		return logonTask(d), err
	}
	return Service{}, fmt.Errorf("ax knows no service manager on %s; have it start `ax crew connect`", system)
}

// Install starts the service, or starts it anew.
func (s Service) Install(ctx context.Context) error {
	if err := pairing.WritePrivate(s.File, []byte(s.content)); err != nil {
		return err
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

func systemd(settings string, d Daemon) Service {
	const name = "ax-crew.service"
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`).Replace
	var env strings.Builder
	for _, pair := range d.Env {
		fmt.Fprintf(&env, "Environment=\"%s\"\n", escape(pair))
	}
	return Service{
		File: filepath.Join(settings, "systemd", "user", name),
		content: fmt.Sprintf(`[Unit]
Description=AXCrew device
# A device that has been revoked stops trying.
StartLimitIntervalSec=300
StartLimitBurst=10

[Service]
ExecStart="%s" crew connect
%sRestart=on-failure
RestartSec=5
# The daemon stops its own tasks, and limits each in a cgroup.
KillMode=mixed
Delegate=yes
OOMPolicy=continue

[Install]
WantedBy=default.target
`, escape(d.Program), &env),
		Advice: "See its log with: journalctl --user -u ax-crew\nTo keep it running while you are logged out: loginctl enable-linger",
		start:  [][]string{{"systemctl", "--user", "enable", name}, {"systemctl", "--user", "daemon-reload"}, {"systemctl", "--user", "restart", name}},
		stop:   [][]string{{"systemctl", "--user", "disable", "--now", name}},
	}
}

func launchd(home string, d Daemon) Service {
	const label = "io.ax.crew"
	file, log := filepath.Join(home, "Library", "LaunchAgents", label+".plist"), filepath.Join(d.Home, "crew.log")
	var env strings.Builder
	for _, pair := range d.Env {
		name, value, _ := strings.Cut(html.EscapeString(pair), "=")
		fmt.Fprintf(&env, "<key>%s</key><string>%s</string>", name, value)
	}
	domain := fmt.Sprintf("gui/%d", os.Getuid())
	stop := []string{"launchctl", "bootout", domain, file}
	return Service{
		File: file,
		content: fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>%s</string>
<key>ProgramArguments</key><array><string>%s</string><string>crew</string><string>connect</string></array>
<key>EnvironmentVariables</key><dict>%s</dict>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
<key>StandardErrorPath</key><string>%s</string>
</dict></plist>
`, label, html.EscapeString(d.Program), &env, html.EscapeString(log)),
		Advice: "Its log is " + log,
		start:  [][]string{stop, {"launchctl", "bootstrap", domain, file}},
		stop:   [][]string{stop},
	}
}

func logonTask(d Daemon) Service {
	const name = "AXCrew"
	file, log := filepath.Join(d.Home, "crew.cmd"), filepath.Join(d.Home, "crew.log")
	escape := strings.NewReplacer("%", "%%", `"`, "").Replace
	var env strings.Builder
	for _, pair := range d.Env {
		fmt.Fprintf(&env, "@set \"%s\"\r\n", escape(pair))
	}
	end := []string{"schtasks", "/End", "/TN", name}
	return Service{
		File:    file,
		content: fmt.Sprintf("@chcp 65001 >nul\r\n%s@\"%s\" crew connect 2>>\"%s\"\r\n", &env, escape(d.Program), escape(log)),
		Advice:  "Its log is " + log,
		start:   [][]string{end, {"schtasks", "/Create", "/F", "/SC", "ONLOGON", "/TN", name, "/TR", `"` + file + `"`}, {"schtasks", "/Run", "/TN", name}},
		stop:    [][]string{end, {"schtasks", "/Delete", "/F", "/TN", name}},
	}
}
