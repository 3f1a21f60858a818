package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

// launchd asks for an interactive process, since it throttles the CPU and disk of any other.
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
<key>ProcessType</key><string>Interactive</string>
<key>StandardErrorPath</key><string>%s</string>
</dict></plist>
`, label, html.EscapeString(d.Program), &env, html.EscapeString(log)),
		Advice: "Its log is " + log,
		start:  [][]string{stop, {"launchctl", "bootstrap", domain, file}},
		stop:   [][]string{stop},
	}
}
