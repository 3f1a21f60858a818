// Package debugshell joins an operator's `axcrew ssh` to a command in a task's sandbox, and `axcrew forward` to a port there.
package debugshell

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// probeInterval is how often a shell with unread input checks that its operator is still there.
const probeInterval = 250 * time.Millisecond

// interactive starts the best shell that the sandbox has.
var interactive = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}

// Serve runs an operator's command, masks what it prints, and returns the socket's last message.
func Serve(ctx context.Context, box sandbox.Sandbox, secrets secret.Matcher, shell proto.Shell, socket *websocket.Conn) []byte {
	if shell.Port != 0 {
		forward(ctx, box, secrets, shell.Port, socket)
		return nil
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stdin, typed := io.Pipe()
	defer stdin.Close()
	resize := make(chan sandbox.Size, 1)
	go func() { // it ends when the caller closes the socket
		defer hangUp()
		readShell(context.WithoutCancel(ctx), socket, typed, resize)
	}()

	stdout, stderr := secrets.MaskWriter(frameWriter{ctx, socket, proto.ShellStdout}), secrets.MaskWriter(frameWriter{ctx, socket, proto.ShellStderr})
	cmd := sandbox.Command{Argv: shell.Command, Stdin: stdin, Stdout: stdout, Stderr: stderr}
	if len(cmd.Argv) == 0 {
		cmd.Argv = interactive
	}
	if shell.Rows > 0 {
		cmd.Terminal = &sandbox.Terminal{Size: sandbox.Size{Rows: shell.Rows, Cols: shell.Cols}, Resize: resize}
		cmd.Env, cmd.Stderr = []string{"TERM=xterm-256color"}, nil
	}
	exit, err := box.Run(ctx, cmd)
	if err = errors.Join(err, stdout.Close(), stderr.Close()); err != nil {
		return proto.ShellError.With([]byte(secrets.Mask(err.Error())))
	}
	return proto.ShellExit.With([]byte(strconv.Itoa(exit.Code)))
}

// readShell passes on what the operator sends, until the socket closes.
func readShell(ctx context.Context, socket *websocket.Conn, typed io.WriteCloser, resize chan sandbox.Size) {
	defer typed.Close()
	for {
		_, message, err := socket.Read(ctx)
		switch frame, data := proto.SplitShellMessage(message); {
		case err != nil:
			return
		case frame == proto.ShellInput:
			awaitTaken(ctx, socket, typed, data)
		case frame == proto.ShellEOF:
			_ = typed.Close()
		case frame == proto.ShellResize && len(data) == 4:
			select {
			case <-resize: // only the latest size matters
			default:
			}
			resize <- sandbox.Size{Rows: binary.BigEndian.Uint16(data), Cols: binary.BigEndian.Uint16(data[2:])}
		}
	}
}

// awaitTaken waits for the command to take its input, which it need not do. The socket is not
// read meanwhile, so only a write can find that the operator has left, which ends the wait.
func awaitTaken(ctx context.Context, socket *websocket.Conn, typed io.WriteCloser, data []byte) {
	taken := make(chan struct{})
	defer close(taken)
	go func() {
		for probes := time.Tick(probeInterval); ; {
			select {
			case <-taken:
				return
			case <-probes:
			}
			if socket.Write(ctx, websocket.MessageBinary, proto.ShellStdout.With(nil)) != nil {
				_, _ = socket.CloseNow(), typed.Close()
				return
			}
		}
	}()
	_, _ = typed.Write(data)
}

// frameWriter sends what is written to it as one kind of frame.
type frameWriter struct {
	ctx    context.Context
	socket *websocket.Conn
	frame  proto.ShellFrame
}

func (w frameWriter) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, proto.MaxShellMessage-1) {
		if err := w.socket.Write(w.ctx, websocket.MessageBinary, w.frame.With(piece)); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (frameWriter) Close() error { return nil }
