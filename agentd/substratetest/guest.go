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

// router serves the guests' API, each call by the actor that its header names.
type router struct {
	wire.UnimplementedProcessServiceServer
	wire.UnimplementedFileSystemServiceServer
	*Cluster
}

func (c router) guest(ctx context.Context) (*guest, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.actors[header(ctx, wire.ActorHeader)]; a != nil && a.guest != nil {
		return a.guest, nil
	}
	// The real router would wake a suspended actor, which no caller should want.
	return nil, status.Error(codes.NotFound, "the actor is not running")
}

func (c router) SignalProcess(ctx context.Context, r *wire.SignalRequest) (*empty, error) {
	p, err := c.find(ctx, r.Id)
	if err == nil {
		p.kill()
	}
	return nil, err
}

func (c router) find(ctx context.Context, id string) (*process, error) {
	g, err := c.guest(ctx)
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if p := g.processes[id]; p != nil {
		return p, nil
	}
	return nil, errNotFound
}

func (c router) StartProcess(ctx context.Context, r *wire.StartRequest) (*wire.Process, error) {
	g, err := c.guest(ctx)
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.active == maxProcesses {
		return nil, status.Error(codes.ResourceExhausted, "too many processes")
	}
	id, p := strconv.Itoa(len(g.processes)), &process{changed: make(chan struct{})}
	g.active, g.processes[id] = g.active+1, p
	// Only the command gets its variables, and not what stands in for the guest.
	argv := []string{"sh", "-c", untilClosed, "sh", "sh", "-c", `eval "$GUEST_EXPORTS"; unset GUEST_EXPORTS; exec "$@"`, "sh"}
	exports := []byte("GUEST_EXPORTS=")
	for name, value := range r.Env {
		exports = fmt.Appendf(exports, "export %s='%s';", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	cmd := sandbox.Command{Argv: append(argv, r.Command...), Dir: "/", Env: []string{string(exports)}, Stdout: logWriter{p, 0}, Stderr: logWriter{p, 1}}
	stdin, typed := io.Pipe()
	if r.Stdin {
		cmd.Stdin, p.stdin = stdin, typed
	}
	ctx, p.kill = context.WithCancel(context.Background())
	go func() { // it ends with the actor
		exit, err := g.box.Run(ctx, cmd)
		if _ = stdin.Close(); err != nil {
			exit.Code = -1
		}
		g.mu.Lock()
		g.active--
		g.mu.Unlock()
		p.change(func() { p.exit = &wire.Process{Id: id, ExitCode: int32(exit.Code)} })
	}()
	return &wire.Process{Id: id}, nil
}

func (c router) StreamProcessOutput(r *wire.OutputRequest, in wire.ProcessService_StreamProcessOutputServer) error {
	p, err := c.find(in.Context(), r.Id)
	for sent := 0; err == nil && sent < maxStreamMessages; {
		next := func(log []byte, offset *int64) []byte {
			chunk := log[*offset:min(len(log), int(*offset)+chunkBytes)]
			*offset += int64(len(chunk))
			return chunk
		}
		p.mu.Lock()
		out, exit, changed := &wire.Output{Stdout: next(p.logs[0], &r.StdoutOffset)}, p.exit, p.changed
		if len(out.Stdout) == 0 {
			out = &wire.Output{Stderr: next(p.logs[1], &r.StderrOffset)}
		}
		p.mu.Unlock()
		switch {
		case len(out.Stdout)+len(out.Stderr) > 0:
			sent, err = sent+1, in.Send(out)
		case exit != nil:
			return in.Send(&wire.Output{Exit: exit})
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

func (c router) WriteProcessInput(ctx context.Context, r *wire.Input) (*empty, error) {
	p, err := c.find(ctx, r.Id)
	if err != nil || p.stdin == nil {
		return nil, cmp.Or(err, invalid("it has no input"))
	}
	if len(r.Data) > 0 {
		_, err = p.stdin.Write(r.Data)
	}
	if r.Close {
		_ = p.stdin.Close()
	}
	return nil, err
}

func (c router) shell(ctx context.Context, stdin, script string, args ...string) (string, error) {
	g, err := c.guest(ctx)
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	exit, err := g.box.Run(ctx, sandbox.Command{
		Argv: append([]string{"sh", "-ec", script, "sh"}, args...), Dir: "/", Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && exit.Code != 0 {
		err = errors.New(stderr.String())
	}
	return stdout.String(), err
}

func (c router) ReadFile(r *wire.ReadRequest, in wire.FileSystemService_ReadFileServer) error {
	content, err := c.shell(in.Context(), "", `cat "$1"`, r.Path)
	for chunk := range slices.Chunk([]byte(content), chunkBytes) {
		err = cmp.Or(err, in.Send(&wire.ReadChunk{Data: chunk}))
	}
	return err
}

func (c router) WriteFile(in wire.FileSystemService_WriteFileServer) error {
	var whole wire.WriteChunk
	for {
		chunk, err := in.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		whole.Path, whole.Mode, whole.Data = cmp.Or(whole.Path, chunk.Path), cmp.Or(whole.Mode, chunk.Mode), append(whole.Data, chunk.Data...)
	}
	if _, err := c.shell(in.Context(), string(whole.Data), `cat >"$1"; chmod "$2" "$1"`, whole.Path, fmt.Sprintf("%o", whole.Mode)); err != nil {
		return err
	}
	return in.SendAndClose(&empty{})
}
