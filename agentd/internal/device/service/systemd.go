package service

import (
	"fmt"
	"path/filepath"
	"strings"
)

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
