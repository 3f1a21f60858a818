package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/shell"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// exitGrace is how long a server has to exit by itself once its input has ended.
const exitGrace = time.Second

func (s *Server) start(settings config.MCPServer) (link, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return link{}, err
	}
	replies, messages := io.Pipe()
	stdout := &sieve{messages: messages, stray: s.noteStray()}
	var stderr tail
	cmd := sandbox.Command{Argv: append([]string{settings.Command}, settings.Args...), Dir: settings.Cwd, Stdin: stdin, Stdout: stdout, Stderr: &stderr}
	for name, value := range settings.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	ctx, stop := context.WithCancel(context.Background())
	outcome := make(chan error, 1)
	go func() {
		exit, err := s.Run(ctx, cmd)
		_, _ = stdin.Close(), messages.Close()
		outcome <- cmp.Or(err, fmt.Errorf("it exited with code %d. %s", exit.Code, stderr.String()))
	}()
	release := sync.OnceValue(func() error {
		_, _ = requests.Close(), replies.Close()
		defer stop()
		defer time.AfterFunc(exitGrace, stop).Stop()
		return <-outcome
	})
	return link{&sdk.IOTransport{Reader: replies, Writer: requests, MaxLineLength: maxMessage}, release}, nil
}

// noteStray returns what tells of the first few lines of a server's output that are no message.
func (s *Server) noteStray() func(line []byte) {
	left := 5
	return func(line []byte) {
		if left--; left >= 0 && s.Notice != nil {
			s.Notice(fmt.Sprintf("the MCP server %s printed a line that is no message: %.200q", s.Name, s.Mask.Apply(string(line))))
		}
	}
}

// A sieve passes on the lines that are messages. Servers also print banners and logs where only those belong.
type sieve struct {
	messages io.Writer
	stray    func(line []byte)
	line     []byte
}

func (s *sieve) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if s.line = append(s.line, part...); part[len(part)-1] != '\n' && len(s.line) <= maxMessage {
			break
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(s.line, []byte("\uFEFF")))
		var err error
		switch {
		case len(s.line) > maxMessage: // the transport refuses it
			_, err = s.messages.Write(s.line)
		case isMessage(line):
			_, err = s.messages.Write(append(line, '\n'))
		case len(line) > 0:
			s.stray(line)
		}
		if s.line = nil; err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// isMessage reports whether a line is one of JSON-RPC, or a batch of them. A log may be JSON too.
func isMessage(line []byte) bool {
	type message struct{ JSONRPC string }
	batch := make([]message, 1)
	if bytes.HasPrefix(line, []byte("[")) {
		return json.Unmarshal(line, &batch) == nil && len(batch) > 0 && batch[0].JSONRPC != ""
	}
	return json.Unmarshal(line, &batch[0]) == nil && batch[0].JSONRPC != ""
}

// A tail keeps the end of what is written to it.
type tail []byte

const tailSize = 2000

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p[max(len(p)-tailSize, 0):]...)
	*t = (*t)[max(len(*t)-tailSize, 0):]
	return len(p), nil
}

// String leaves out a line that was cut, since what is left of a secret in it could not be masked.
func (t *tail) String() string {
	text := string(*t)
	if len(text) == tailSize {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}

// OnHost returns a [Server.Run] that starts commands in dir, with env and the user's own rights.
func OnHost(dir string, env []string) func(context.Context, sandbox.Command) (sandbox.Exit, error) {
	return func(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
		cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
		if cmd.Dir = c.Dir; !filepath.IsAbs(c.Dir) {
			cmd.Dir = filepath.Join(dir, c.Dir)
		}
		cmd.Env = append(append(cmd.Env, env...), c.Env...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Stdin, c.Stdout, c.Stderr, exitGrace
		shell.StopWithChildren(cmd) // A package runner starts the server as a child.
		if err := cmd.Run(); cmd.ProcessState == nil {
			return sandbox.Exit{}, err
		}
		return sandbox.Exit{Code: cmd.ProcessState.ExitCode()}, nil
	}
}
