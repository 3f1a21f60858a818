//go:build linux || darwin

package signin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRenewedTokensReachTheOwnerAndOtherTasksAndNothingElseDoes(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	const first = `{"command":"safe","tokens":{"account":12345678901234567890,"expires_at":1,"id_token":"i1","refresh_token":"r1"}}`
	file := filepath.Join(home, "auth.json")
	must(t, os.WriteFile(file, []byte(first), 0o600))
	backend, err := local.New(local.Options{StateDir: t.TempDir()})
	must(t, err)
	defer backend.Close()
	lend := func() (*sandboxtest.Box, *Copy) {
		box := sandboxtest.Open(t, backend.Open, sandbox.Spec{})
		c, err := Lend(t.Context(), box, "auth.json", []byte(first))
		must(t, err)
		return box, c
	}
	renewer, renewed := lend()
	bystander, stale := lend()
	want := strings.NewReplacer(`:1,`, `:2,`, "r1", "r2").Replace(first)
	for _, step := range [][2]string{
		{`{"tokens":{"refresh_to`, first},
		{`{"tokens":{"refresh_token":null}}`, first},
		{`{"command":"other","hooks":{},"tokens":{"account":7,"expires_at":2,"id_token":"$(x)","refresh_token":"r2","access":"new"}}`, want},
	} {
		renewer.Prints("", sandboxtest.Shell(`printf %s "$1" >~/auth.json`, step[0]))
		must(t, renewed.Sync(t.Context()))
		must(t, stale.Sync(t.Context()))
		if own, _ := os.ReadFile(file); strings.Join(strings.Fields(string(own)), "") != step[1] {
			t.Errorf("after %s the owner has %s", step[0], own)
		}
		bystander.Prints(step[1], sandboxtest.Shell(`tr -d ' \n' <~/auth.json`))
	}
}
