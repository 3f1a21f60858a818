package client

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/tunnel"
)

// Shell is a command that is running inside a task.
type Shell struct{ socket *websocket.Conn }

// Shell starts a command inside a task that has `debug: true`. It is never started twice, so nothing is retried.
func (c *Client) Shell(ctx context.Context, id proto.RunID, task string, shell proto.Shell) (*Shell, error) {
	query := queryOf("rows", fmt.Sprint(shell.Rows), "cols", fmt.Sprint(shell.Cols))
	query["arg"] = shell.Command
	if shell.Port != 0 {
		query.Set("port", fmt.Sprint(shell.Port))
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket, resp, err := websocket.Dial(ctx, c.address(route("/api/runs/%s/tasks/%s/ssh", string(id), task), query),
		&websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header()})
	switch {
	case err == nil:
		socket.SetReadLimit(proto.MaxShellMessage)
		return &Shell{socket}, nil
	case resp != nil && resp.StatusCode >= 400:
		return nil, pairing.ErrorFrom(resp)
	}
	return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// Forward opens a tunnel to a port inside a task that has `debug: true`. It lasts until it is closed, or its connection is lost.
func (c *Client) Forward(ctx context.Context, id proto.RunID, task string, port uint16) (*tunnel.Tunnel, error) {
	s, err := c.Shell(ctx, id, task, proto.Shell{Port: port})
	if err != nil {
		return nil, err
	}
	opening, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	_, message, err := s.socket.Read(opening)
	switch frame, data := proto.SplitShellMessage(message); frame {
	case proto.ShellTunnel:
		return tunnel.Open(opening, websocket.NetConn(context.WithoutCancel(ctx), s.socket, websocket.MessageBinary))
	case proto.ShellError:
		err = errors.New(string(data))
	default:
		err = errors.Join(errors.New("the task's device does not forward the port. Its ax may need an upgrade"), err)
	}
	_ = s.socket.CloseNow()
	return nil, err
}

// Feed sends all of r as the command's input, and then closes that.
func (s *Shell) Feed(ctx context.Context, r io.Reader) {
	buffer := make([]byte, proto.MaxShellMessage/2)
	for err := error(nil); err == nil; {
		var n int
		if n, err = r.Read(buffer); n > 0 {
			err = errors.Join(err, s.socket.Write(ctx, websocket.MessageBinary, proto.ShellInput.With(buffer[:n])))
		}
	}
	_ = s.socket.Write(ctx, websocket.MessageBinary, proto.ShellEOF.With(nil)) // Wait reports a lost connection
}

// Resize changes the size of the command's terminal.
func (s *Shell) Resize(ctx context.Context, rows, cols uint16) {
	size := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, rows), cols)
	_ = s.socket.Write(ctx, websocket.MessageBinary, proto.ShellResize.With(size))
}

// Wait copies the command's output, and returns its exit code. If it returns sooner, the command is stopped.
func (s *Shell) Wait(ctx context.Context, stdout, stderr io.Writer) (int, error) {
	defer s.socket.CloseNow()
	for {
		_, message, err := s.socket.Read(ctx)
		if err != nil {
			return 0, fmt.Errorf("the connection to the task was lost: %w", err)
		}
		switch frame, data := proto.SplitShellMessage(message); frame {
		case proto.ShellStdout:
			_, err = stdout.Write(data)
		case proto.ShellStderr:
			_, err = stderr.Write(data)
		case proto.ShellExit:
			return strconv.Atoi(string(data))
		case proto.ShellError:
			err = errors.New(string(data))
		default:
		}
		if err != nil {
			return 0, err
		}
	}
}
