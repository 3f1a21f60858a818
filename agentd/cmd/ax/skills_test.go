//go:build linux || darwin

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

func TestCommandsCanRunAUsersSkillAndSeeNoMoreOfTheirHome(t *testing.T) {
	u := newUser(t, func(r m.Request) m.Reply {
		if r.Turn() > 0 {
			return m.Say(r.Last())
		}
		_, rest, _ := strings.Cut(r.Last(), "Commands find them in ")
		dir, _, _ := strings.Cut(rest, "\n")
		return m.Shell("cd '" + dir + "' && sh run.sh; cat ../../config.yaml; touch changed")
	})
	dir := filepath.Join(u.home, "skills", "greet")
	u.must(os.MkdirAll(dir, 0o700))
	u.must(os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte("---\ndescription: Says hello\n---\nRun run.sh"), 0o600))
	u.must(os.WriteFile(filepath.Join(dir, "run.sh"), []byte("echo greetings"), 0o600))
	list, _ := u.ax(0, "skills", "list")
	out, _ := u.ax(0, "run", "--allow", "shell", "greet me")
	u.wantIn(list+out, "Says hello", "greetings")
	if _, err := os.Stat(filepath.Join(dir, "changed")); err == nil || strings.Contains(out, "providers") {
		t.Errorf("the command changed the skill, or read the settings: %s", out)
	}
}
