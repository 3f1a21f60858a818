package sandboxtest

import (
	"context"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

func exitCodes(b *Box) {
	for script, want := range map[string]int{"true": 0, "exit 42": 42, "kill -KILL $$": 137, "kill -TERM $$": 143} {
		if _, exit := b.Try(Shell(script)); exit != (sandbox.Exit{Code: want}) {
			b.t.Errorf("%s: got %+v, want code %d", script, exit, want)
		}
	}
}

func output(b *Box) {
	cmd := Shell("echo 1; echo 2 >&2; echo 3 >/dev/stdout")
	b.Prints("1\n2\n3", cmd)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if b.Prints("1\n3", cmd); stderr.String() != "2\n" {
		b.t.Errorf("standard error holds %q", stderr.String())
	}
	if got, _ := b.Try(Shell("sleep 300 & head -c 5000000 /dev/zero")); len(got) != 5_000_000 {
		b.t.Errorf("%d bytes of 5000000 arrived", len(got))
	}
}

func input(b *Box) {
	text := strings.Repeat("x", 1<<20)
	if got, _ := b.Try(sandbox.Command{Argv: []string{"cat"}, Stdin: strings.NewReader(text)}); got != text {
		b.t.Errorf("%d bytes of %d came back", len(got), len(text))
	}
	silent, w := io.Pipe()
	defer w.Close()
	b.Prints("done", sandbox.Command{Argv: []string{"echo", "done"}, Stdin: silent})
}

func environment(b *Box) {
	cmd := Shell(`test -d "$HOME"; test -w "$TMPDIR"; echo "$FROM $BOTH $AX_WORKSPACE $1"; env | grep -c ^BOTH=`, "a  $b\n'")
	cmd.Env = []string{"BOTH=command"}
	b.Prints("spec command "+b.Path(sandbox.Workspace)+" a  $b\n'\n1", cmd)
}

func folders(b *Box) {
	workspace := b.Path(sandbox.Workspace)
	b.Prints(workspace, Shell(`mkdir sub; printf '#!/bin/sh\npwd' >sub/where; chmod +x sub/where; pwd`))
	b.Prints(workspace+"/sub", sandbox.Command{Argv: []string{"./where"}, Dir: "sub"})
	b.Prints(workspace+"/sub", sandbox.Command{Argv: []string{"where"}, Dir: workspace + "/sub", Env: []string{"PATH=" + workspace + "/sub"}})
}

func cannotStart(b *Box) {
	for want, cmd := range map[string]sandbox.Command{
		"no-such-program": {Argv: []string{"no-such-program"}},
		"./missing":       {Argv: []string{"./missing"}},
		"nowhere":         {Argv: []string{"true"}, Dir: "nowhere"},
		"empty":           {},
	} {
		if _, err := b.Run(b.t.Context(), cmd); err == nil || !strings.Contains(err.Error(), want) {
			b.t.Errorf("got error %v, want one that names %s", err, want)
		}
	}
	b.Prints("fine", Shell("echo fine"))
}

func concurrent(b *Box) {
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() { b.Prints(strconv.Itoa(i), Shell("echo $1", strconv.Itoa(i))) })
	}
	all.Wait()
}

func noPrompts(b *Box) {
	b.Fails("read x")
	b.Fails("read x </dev/tty")
}

func background(b *Box) {
	b.Prints("ok", Shell(`mkfifo go done; (read x <go; echo late; echo alive >done) & echo ok`))
	b.Prints("alive", Shell("echo >go; cat done"))
}

func cancelEndsTree(b *Box) {
	earlier, _ := b.Try(Shell("sleep 300 & echo $!"))
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	// The child has lost its parent and its environment and, where it can, its session.
	orphan, wait := b.Start(ctx, Shell(`(env -i $(command -v setsid) /bin/sh -c 'echo $$; exec sleep 300' &); sleep 300`))
	cancel()
	if exit := wait(); exit.Code != 143 {
		b.t.Errorf("the command exited with %d, want 143", exit.Code)
	}
	b.Fails("kill -0 $1", orphan)
	b.Prints("", Shell("kill -0 $1", earlier))
}

func stubborn(b *Box) {
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	child, wait := b.Start(ctx, Shell(`trap 'echo >asked; exit 3' TERM; sh -c 'trap "" TERM; echo $$; exec sleep 300' & wait`))
	cancel()
	if exit := wait(); exit.Code != 3 {
		b.t.Errorf("the command exited with %d, want its own 3", exit.Code)
	}
	b.Prints("asked", Shell("ls"))
	b.Fails("kill -0 $1", child)
}

func closeEndsCommand(b *Box) {
	_, wait := b.Start(b.t.Context(), Shell("echo started; exec sleep 300"))
	if err := b.Close(); err != nil {
		b.t.Fatal(err)
	}
	if exit := wait(); exit.Code != 143 {
		b.t.Errorf("the command exited with %d, want 143", exit.Code)
	}
	if _, err := b.Run(b.t.Context(), Shell("true")); err == nil {
		b.t.Error("a closed sandbox ran a command")
	}
}
