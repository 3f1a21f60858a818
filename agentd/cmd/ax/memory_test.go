//go:build linux || darwin

package main

import (
	"strings"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

func TestWhatTheAgentRemembersReturnsInThatProjectAlone(t *testing.T) {
	u := newUser(t, func(r m.Request) m.Reply {
		if r.Last() == "remember" {
			return m.Call("memory", `{"operation":"add","text":"Releases are cut on Fridays"}`)
		}
		return m.Say(r.Last())
	})
	recalls := func() bool {
		out, _ := u.ax(0, "run", "when is the release?")
		return strings.Contains(out, "Fridays")
	}
	if u.ax(1, "run", "remember"); recalls() {
		t.Error("it was remembered without leave to write")
	}
	out, _ := u.ax(0, "run", "--allow", "write", "remember")
	home := u.dir
	if u.dir = t.TempDir(); recalls() {
		t.Error("another project recalls it")
	}
	u.ax(0, "memory", "add", "--global", "I like short answers")
	u.dir = home
	list, _ := u.ax(0, "memory")
	if u.wantIn(list, "Fridays", "short answers"); !recalls() {
		t.Error("it is not recalled")
	}
	if u.ax(0, "memory", "forget", strings.Fields(out)[2]); recalls() {
		t.Error("it is not forgotten")
	}
}
