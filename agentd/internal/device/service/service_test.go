//go:build unix

package service_test

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/axcrew/axcrew/agentd/internal/device/service"
)

const awkwardPath = `/opt/R&D <100%>/bïn`

// install installs the service for a system whose manager is a script, and also returns AX_HOME.
func install(t *testing.T, system, manager, script string) (service.Service, string) {
	t.Helper()
	home := filepath.Join(t.TempDir(), "Zoë & co")
	if err := os.Mkdir(home, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, manager), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	s, err := service.For(system, service.Daemon{Program: awkwardPath + "/ax", Home: home, Env: []string{"PATH=" + awkwardPath}})
	if err == nil {
		err = s.Install(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, home
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(into); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
}

func TestLaunchAgentKeepsThePath(t *testing.T) {
	s, home := install(t, "darwin", "launchctl", `test "$1" = bootstrap`) // nothing is there to boot out
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Values    []string `xml:"dict>dict>string"`
	}
	decode(t, read(t, s.File), &plist)
	if !slices.Equal(plist.Arguments, []string{awkwardPath + "/ax", "crew", "connect"}) || !slices.Equal(plist.Values, []string{awkwardPath, home}) {
		t.Errorf("got %q", plist)
	}
}

func TestLogonTaskKeepsThePathAndRunsOnABatteryForEver(t *testing.T) {
	s, home := install(t, "windows", "schtasks", `test "$1" != /Create || cp "$6" "$HOME/created"`)
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(read(t, filepath.Join(home, "created")))
	type task struct {
		Command string `xml:"Actions>Exec>Command"`
		Limit   string `xml:"Settings>ExecutionTimeLimit"`
		Stops   string `xml:"Settings>StopIfGoingOnBatteries"`
	}
	var got task
	if decode(t, text, &got); got != (task{`"` + s.File + `"`, "PT0S", "false"}) {
		t.Errorf("got %q", got)
	}
	if script := read(t, s.File); !strings.Contains(script, "@set \"PATH=/opt/R&D <100%%>/bïn\"\r\n") {
		t.Errorf("got %q", script)
	}
}

func TestFirstInstallThatFailsLeavesNoUnit(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir()) // so there is no systemctl
	s, _ := service.For("linux", service.Daemon{Program: "/bin/ax", Home: t.TempDir()})
	err := s.Install(t.Context())
	if _, absent := os.Stat(s.File); err == nil || absent == nil {
		t.Errorf("it gave %v, and looking for the unit gave %v", err, absent)
	}
}
