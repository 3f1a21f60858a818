package substrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

// stopTimeout bounds the ending of a command's processes.
const stopTimeout = sandbox.Grace + 20*time.Second

// wrapper runs a command. The guest reports an exit only once no process holds
// the output open, so the wrapper ends each stream with the command's ID and
// its code. Descriptor 9 and AX_COMMAND are how ender finds all that it started.
const wrapper = `trap : TERM
id=$AX_COMMAND dir=$1 errors=$2; shift 2
exec 4>&"$errors" 9>"/tmp/.ax-$id" 3>&2 2>/dev/null
export HOME="${HOME:-/tmp}" TMPDIR="${TMPDIR:-/tmp}"
if ! cd "$dir"; then code=901
elif ! command -v "$1" >/dev/null; then code=902
else (exec "$@" 2>&4 3>&- 4>&-); code=$?
fi
printf '\001%s%03d' "$id" "$code"; printf '\001%s%03d' "$id" "$code" >&3
exit "$code"`

// The wrapper's own codes.
const (
	noFolder  = 901
	noProgram = 902
)

// ender ends the processes of the commands whose IDs start with $1, giving them $2 tenths of a second.
const ender = `members() {
  { grep -ls "AX_COMMAND=$1" /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd/9 | grep "/tmp/.ax-$1"; } 2>/dev/null |
    sed 's,.*/proc/\([0-9]*\)/.*,\1,' | sort -u
}
left=$2 signal=TERM
while pids=$(members "$1"); [ -n "$pids" ]; do
  [ "$left" -gt 0 ] || signal=KILL
  kill -s $signal $pids 2>/dev/null
  signal=0 left=$((left - 1))
  sleep 0.1
done`

// Run implements [sandbox.Sandbox].
func (s *box) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	if len(cmd.Argv) == 0 || cmd.Argv[0] == "" {
		return sandbox.Exit{}, errors.New("the command is empty")
	}
	s.running.RLock()
	defer s.running.RUnlock()
	if s.stopped.Err() != nil {
		return sandbox.Exit{}, errors.New("the sandbox is closed")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopped, cancel)()

	if cmd.Terminal != nil {
		cmd.Argv, cmd.Stderr = inTerminal(cmd.Argv, cmd.Terminal.Size), nil
	}
	if !path.IsAbs(cmd.Dir) {
		cmd.Dir = path.Join(sandbox.Workspace, cmd.Dir)
	}
	code, err := s.runWrapped(ctx, cmd)
	switch {
	case err != nil:
		return sandbox.Exit{}, err
	case code == noFolder:
		return sandbox.Exit{}, fmt.Errorf("the folder %s cannot be entered", cmd.Dir)
	case code == noProgram:
		return sandbox.Exit{}, fmt.Errorf("the image has no program %q", cmd.Argv[0])
	}
	return sandbox.Exit{Code: code}, nil
}

func (s *box) runWrapped(ctx context.Context, cmd sandbox.Command) (int, error) {
	id, errorsTo := fmt.Sprintf("%s-%d-", s.id, s.commands.Add(1)), "2"
	if cmd.Stderr == nil {
		errorsTo = "1"
	}
	request := &wire.StartRequest{Env: map[string]string{}, Command: append([]string{"/bin/sh", "-c", wrapper, "sh", cmd.Dir, errorsTo}, cmd.Argv...), Stdin: cmd.Stdin != nil}
	for _, pair := range slices.Concat([]string{"AX_WORKSPACE=" + sandbox.Workspace}, s.spec.Env, cmd.Env, []string{"AX_COMMAND=" + id}) {
		name, value, _ := strings.Cut(pair, "=")
		request.Env[name] = value
	}
	p, err := s.start(ctx, request)
	if err != nil {
		return 0, err
	}
	// The output is followed for a while after ctx ends, so that what the command says as it stops arrives.
	following, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	ended := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(ended)
		time.AfterFunc(stopTimeout, giveUp)
		if s.endTree(following, id) != nil {
			p.kill(following)
		}
	})
	if cmd.Stdin != nil {
		go p.feed(following, cmd.Stdin) // a read cannot be interrupted, so this is not waited for
	}
	mark := []byte("\x01" + id)
	code, err := p.follow(following, &stream{w: cmp.Or(cmd.Stdout, io.Discard), mark: mark}, &stream{w: cmp.Or(cmd.Stderr, io.Discard), mark: mark})
	if !spare() {
		<-ended
	}
	return code, err
}

func (s *box) endTree(ctx context.Context, id string) error {
	// It must not wait for a place among the guest's processes, which the ones to end may fill.
	crowded, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	p, err := s.start(crowded, script(ender, id, strconv.Itoa(int(sandbox.Grace/(100*time.Millisecond)))))
	if err == nil {
		_, err = p.follow(ctx, &stream{w: io.Discard}, &stream{w: io.Discard})
	}
	return err
}

// inTerminal uses script(1), since the guest has no terminals of its own. The size cannot change later.
func inTerminal(argv []string, size sandbox.Size) []string {
	line := fmt.Appendf(nil, "stty rows %d cols %d; exec", size.Rows, size.Cols)
	for _, word := range argv {
		line = fmt.Appendf(line, " '%s'", strings.ReplaceAll(word, "'", `'\''`))
	}
	return []string{"script", "-qec", string(line), "/dev/null"}
}

func script(text string, args ...string) *wire.StartRequest {
	return &wire.StartRequest{Command: append([]string{"/bin/sh", "-c", text, "sh"}, args...)}
}

// scriptError is a failure of one of the back end's own scripts.
type scriptError struct {
	code   int
	stderr string
}

func (e scriptError) Error() string {
	return fmt.Sprintf("%.500s (exit code %d)", strings.TrimSpace(e.stderr), e.code)
}

// ask runs a script that starts nothing in the background, and returns its output.
func (s *box) ask(ctx context.Context, text string, args ...string) (string, error) {
	p, err := s.start(ctx, script("set -e; "+text, args...))
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	code, err := p.follow(ctx, &stream{w: &stdout}, &stream{w: &stderr})
	if err == nil && code != 0 {
		err = scriptError{code, stderr.String()}
	}
	return stdout.String(), err
}
