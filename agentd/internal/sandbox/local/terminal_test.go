//go:build linux || darwin

package local

import (
	"io"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func TestTerminal(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{})
		cmd := shell(`test -t 1; test -t 2; read name </dev/tty; echo "hello $name"; stty size`)
		cmd.Terminal = &sandbox.Terminal{Size: sandbox.Size{Rows: 24, Cols: 80}}
		cmd.Stdin = strings.NewReader("you\n")
		box.Prints("you\r\nhello you\r\n24 80", cmd)

		sizes := make(chan sandbox.Size)
		cmd = shell(`trap 'exit $(stty size | cut -d" " -f1)' WINCH; echo; sleep 300 & wait`)
		cmd.Terminal = &sandbox.Terminal{Resize: sizes}
		_, wait := box.Start(t.Context(), cmd)
		sizes <- sandbox.Size{Rows: 50, Cols: 120}
		if exit := wait(); exit.Code != 50 {
			t.Errorf("after a resize the command saw %d rows", exit.Code)
		}

		keys, typing := io.Pipe()
		defer typing.Close()
		cmd = shell("echo; exec sleep 300")
		cmd.Terminal, cmd.Stdin = &sandbox.Terminal{}, keys
		_, wait = box.Start(t.Context(), cmd)
		_, err := typing.Write([]byte{3})
		if exit := wait(); err != nil || exit.Code != 130 {
			t.Errorf("after Ctrl-C the command exited with %d (%v)", exit.Code, err)
		}
	}, None)
}
