package substrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	// forEver replaces the hour after which the guest kills a process. The task has a timeout of its own.
	forEver = 365 * 24 * time.Hour
	// maxRedials is how often in a row a stream of output may fail at once.
	maxRedials = 8
	chunkBytes = 256 << 10
	sigkill    = 9
)

// process is one of the guest's.
type process struct {
	service wire.ProcessServiceClient
	id      string
}

// start waits while the guest runs as many processes as it allows.
func (s *box) start(ctx context.Context, request *wire.StartRequest) (process, error) {
	request.Timeout = durationpb.New(forEver)
	for ctx.Err() == nil {
		// Once it is sent, the answer is needed in order to stop the process.
		sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		started, err := s.processes.StartProcess(sending, request)
		cancel()
		switch {
		case hasCode(err, codes.ResourceExhausted):
			sleep.For(ctx, 50*time.Millisecond)
		case err != nil:
			return process{}, guestError(err)
		default:
			return process{s.processes, started.Id}, nil
		}
	}
	return process{}, context.Cause(ctx)
}

func guestError(err error) error {
	if hasCode(err, codes.Unimplemented) {
		return fmt.Errorf("substrate.guestImage is another revision of ate-env-guest than %s, which this ax speaks: %.500w", wire.GuestRevision, err)
	}
	return fmt.Errorf("the actor's guest: %.500w", err)
}

func (p process) kill(ctx context.Context) {
	_, _ = p.service.SignalProcess(ctx, &wire.SignalRequest{Id: p.id, Signal: sigkill}) // it may have just ended
}

func (p process) feed(ctx context.Context, r io.Reader) {
	buffer := make([]byte, chunkBytes)
	for {
		n, end := r.Read(buffer)
		_, err := p.service.WriteProcessInput(ctx, &wire.Input{Id: p.id, Data: buffer[:n], Close: end != nil})
		if err != nil || end != nil {
			return
		}
	}
}

var errExited = errors.New("exited")

// follow delivers the output and returns the exit code. The router cuts long streams, so it goes on from where one ended.
func (p process) follow(ctx context.Context, stdout, stderr *stream) (code int, err error) {
	take := func(out *wire.Output) error {
		stdout.take(out.Stdout)
		stderr.take(out.Stderr)
		switch {
		case stdout.code != nil && (stderr.code != nil || out.Exit != nil):
			code = *stdout.code
		case out.Exit != nil:
			stdout.flush()
			stderr.flush()
			if code = int(out.Exit.ExitCode); stderr.code != nil {
				code = *stderr.code
			}
		default:
			return nil
		}
		return errExited
	}
	for failures := 0; ; failures++ {
		began := time.Now()
		request := &wire.OutputRequest{Id: p.id, StdoutOffset: stdout.offset, StderrOffset: stderr.offset, Follow: true}
		err := receive(ctx, p.service.StreamProcessOutput, request, take)
		if errors.Is(err, errExited) {
			return code, nil
		}
		if time.Since(began) > time.Second || request.StdoutOffset+request.StderrOffset < stdout.offset+stderr.offset {
			failures = 0
		}
		hopeless := hasCode(err, codes.NotFound, codes.Unimplemented) || failures == maxRedials
		if hopeless || !sleep.For(ctx, time.Duration(failures*failures)*100*time.Millisecond) {
			return 0, guestError(errors.Join(errors.New("the command was lost sight of"), err))
		}
	}
}

// stream passes on a process's output up to the wrapper's mark, if there is to be one.
type stream struct {
	w      io.Writer
	mark   []byte
	offset int64
	// held could be the start of the mark. code is the one that followed it.
	held []byte
	code *int
}

func (s *stream) take(data []byte) {
	if s.offset += int64(len(data)); s.code != nil || len(data) == 0 {
		return
	}
	const codeDigits = 3
	text := slices.Concat(s.held, data)
	cut := len(text)
	if s.mark != nil {
		if i := bytes.Index(text, s.mark); i >= 0 {
			if cut = i; len(text) >= i+len(s.mark)+codeDigits {
				code, _ := strconv.Atoi(string(text[i+len(s.mark):][:codeDigits]))
				s.code, text = &code, text[:i]
			}
		} else if i := bytes.LastIndexByte(text, s.mark[0]); i >= 0 && bytes.HasPrefix(s.mark, text[i:]) {
			cut = i
		}
	}
	s.held = text[:cut]
	s.flush()
	s.held = text[cut:]
}

func (s *stream) flush() {
	if len(s.held) > 0 {
		_, _ = s.w.Write(s.held) // the command goes on whether or not anyone listens
	}
	s.held = nil
}
