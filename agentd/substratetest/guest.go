package substratetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

const (
	// These are the real guest's.
	maxProcesses = 10
	maxLogBytes  = 10 << 20
	// maxStreamMessages stands for the router's limit on how long a stream lasts.
	maxStreamMessages = 3
	chunkBytes        = 64 << 10
)

// untilClosed runs a command as the real guest does, which sees no exit while anything holds the output open.
const untilClosed = `exec 5>&1 6>&2 7<&0 2>/dev/null
code=$({ { (exec "$@" <&7 2>&6 5>&- 6>&- 7<&- 8>&-); echo $? >&8; } | cat >&5; } 8>&1)
exit "$code"`

// guest is a running actor.
type guest struct {
	box sandbox.Sandbox

	mu        sync.Mutex
	processes map[string]*process
	active    int
}

type process struct {
	stdin *io.PipeWriter
	kill  context.CancelFunc

	mu   sync.Mutex
	logs [2][]byte
	exit *wire.Process
	// changed is closed when the above change.
	changed chan struct{}
}

func (p *process) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	close(p.changed)
	p.changed = make(chan struct{})
}

type logWriter struct {
	*process
	stream int
}

func (w logWriter) Write(data []byte) (int, error) {
	w.change(func() {
		log := &w.logs[w.stream]
		*log = append(*log, data[:min(len(data), maxLogBytes-len(*log))]...)
	})
	return len(data), nil
}

func (c *Cluster) route(in call) error {
	space, name, _ := strings.Cut(in.header(wire.ActorHeader), "/")
	var g *guest
	c.mu.Lock()
	if a := c.actors[wire.Ref{Atespace: space, Name: name}]; a != nil {
		g = a.guest
	}
	c.mu.Unlock()
	if g == nil { // the real router would wake a suspended actor, which no caller should want
		return status.Error(codes.NotFound, "the actor is not running")
	}
	switch in.service + "/" + in.method {
	case wire.Processes + "/StartProcess":
		return unary(in, g.start)
	case wire.Processes + "/StreamProcessOutput":
		return g.follow(in)
	case wire.Processes + "/WriteProcessInput":
		return unary(in, g.writeInput)
	case wire.Processes + "/SignalProcess":
		return unary(in, func(r wire.SignalRequest) (wire.Empty, error) {
			p, err := g.find(r.ID)
			if err == nil {
				p.kill()
			}
			return wire.Empty{}, err
		})
	case wire.Files + "/ReadFile":
		return g.readFile(in)
	case wire.Files + "/WriteFile":
		return g.writeFile(in)
	}
	return status.Error(codes.Unimplemented, "unknown method")
}

func (g *guest) find(id string) (*process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p := g.processes[id]; p != nil {
		return p, nil
	}
	return nil, errNotFound
}

func (g *guest) start(r wire.StartRequest) (wire.Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.active == maxProcesses {
		return wire.Process{}, status.Error(codes.ResourceExhausted, "too many processes")
	}
	id, p := strconv.Itoa(len(g.processes)), &process{changed: make(chan struct{})}
	g.active, g.processes[id] = g.active+1, p
	// Only the command gets its variables, and not what stands in for the guest.
	argv := []string{"sh", "-c", untilClosed, "sh", "sh", "-c", `eval "$GUEST_EXPORTS"; unset GUEST_EXPORTS; exec "$@"`, "sh"}
	exports := []byte("GUEST_EXPORTS=")
	for _, pair := range r.Env {
		exports = fmt.Appendf(exports, "export %s='%s';", pair.Key, strings.ReplaceAll(pair.Value, "'", `'\''`))
	}
	cmd := sandbox.Command{Argv: append(argv, r.Command...), Dir: "/", Env: []string{string(exports)}, Stdout: logWriter{p, 0}, Stderr: logWriter{p, 1}}
	stdin, typed := io.Pipe()
	if r.Stdin {
		cmd.Stdin, p.stdin = stdin, typed
	}
	var ctx context.Context
	ctx, p.kill = context.WithCancel(context.Background())
	go func() { // it ends with the actor
		exit, err := g.box.Run(ctx, cmd)
		if _ = stdin.Close(); err != nil {
			exit.Code = -1
		}
		g.mu.Lock()
		g.active--
		g.mu.Unlock()
		p.change(func() { p.exit = &wire.Process{ID: id, ExitCode: int32(exit.Code)} })
	}()
	return wire.Process{ID: id}, nil
}

func (g *guest) follow(in call) error {
	var r wire.OutputRequest
	if err := in.RecvMsg(&r); err != nil {
		return err
	}
	p, err := g.find(r.ID)
	for sent := 0; err == nil && sent < maxStreamMessages; {
		next := func(log []byte, offset *int64) []byte {
			chunk := log[*offset:min(len(log), int(*offset)+chunkBytes)]
			*offset += int64(len(chunk))
			return chunk
		}
		p.mu.Lock()
		out, exit, changed := wire.Output{Stdout: next(p.logs[0], &r.StdoutOffset)}, p.exit, p.changed
		if len(out.Stdout) == 0 {
			out = wire.Output{Stderr: next(p.logs[1], &r.StderrOffset)}
		}
		p.mu.Unlock()
		switch {
		case len(out.Stdout)+len(out.Stderr) > 0:
			sent, err = sent+1, in.SendMsg(out)
		case exit != nil:
			return in.SendMsg(wire.Output{Exit: exit})
		default:
			select {
			case <-changed:
			case <-in.Context().Done():
				err = in.Context().Err()
			}
		}
	}
	return cmp.Or(err, status.Error(codes.Unavailable, "the router has cut the stream"))
}

func (g *guest) writeInput(r wire.Input) (wire.Empty, error) {
	p, err := g.find(r.ID)
	if err != nil || p.stdin == nil {
		return wire.Empty{}, cmp.Or(err, invalid("it has no input"))
	}
	if len(r.Data) > 0 {
		_, err = p.stdin.Write(r.Data)
	}
	if r.Close {
		_ = p.stdin.Close()
	}
	return wire.Empty{}, err
}

func (g *guest) shell(ctx context.Context, stdin, script string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	exit, err := g.box.Run(ctx, sandbox.Command{
		Argv: append([]string{"sh", "-ec", script, "sh"}, args...), Dir: "/", Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && exit.Code != 0 {
		err = errors.New(stderr.String())
	}
	return stdout.String(), err
}

func (g *guest) readFile(in call) error {
	var name wire.One[string]
	if err := in.RecvMsg(&name); err != nil {
		return err
	}
	content, err := g.shell(in.Context(), "", `cat "$1"`, name.Of)
	for chunk := range slices.Chunk([]byte(content), chunkBytes) {
		err = cmp.Or(err, in.SendMsg(wire.One[[]byte]{Of: chunk}))
	}
	return err
}

func (g *guest) writeFile(in call) error {
	var whole wire.FileChunk
	for {
		var chunk wire.FileChunk
		if err := in.RecvMsg(&chunk); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		whole = wire.FileChunk{Path: cmp.Or(whole.Path, chunk.Path), Mode: cmp.Or(whole.Mode, chunk.Mode), Data: append(whole.Data, chunk.Data...)}
	}
	if _, err := g.shell(in.Context(), string(whole.Data), `cat >"$1"; chmod "$2" "$1"`, whole.Path, fmt.Sprintf("%o", whole.Mode)); err != nil {
		return err
	}
	return in.SendMsg(wire.Empty{})
}
