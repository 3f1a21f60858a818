// Package acpclient drives an outside agent, in a sandbox, over the Agent Client Protocol.
package acpclient

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxMessage is below the SDK's own limit on a line, so that the error is ours.
	maxMessage = 8 << 20
	// maxAnswer bounds what is kept of an agent's words.
	maxAnswer = 1 << 20
)

// An Agent is a running program with one session open.
type Agent struct {
	host    agent.Host
	conn    *sdk.Connection
	session sdk.SessionId
	stop    context.CancelFunc
	// loads is whether it can load a session, and muted is set while it retells one, or tells of a mode that it was given.
	loads bool
	muted atomic.Bool
	// exited closes once the program has ended, and fate says how.
	exited chan struct{}
	fate   error
	// nonce keeps the keys of approvals apart from those of an earlier start.
	nonce string
	// waiting counts the requests for permission that have no answer yet.
	waiting atomic.Int32

	mu sync.Mutex
	// words is what the agent has said since its last tool call.
	words strings.Builder
	// acted is whether it has said or called anything in this turn.
	acted bool
	// broken is whether it has said that its words are an error.
	broken bool
	// calls holds the unfinished ones, since a request for permission need not repeat what they are.
	calls    map[string]openCall
	requests int
}

// Session says which session an agent is to have.
type Session struct {
	// Earlier is taken up if the agent can. Otherwise it gets a new one.
	Earlier string
	// Mode is the ID of one of the agent's modes, or "" for its default.
	Mode string
}

// Start runs cmd, whose Dir must be absolute, until ctx ends or the agent is closed. Of host, it uses Update, Approve and Mask.
func Start(ctx context.Context, box sandbox.Sandbox, cmd sandbox.Command, host agent.Host, session Session) (*Agent, error) {
	a := &Agent{host: host, exited: make(chan struct{}), nonce: rand.Text()[:8], calls: map[string]openCall{}}
	ctx, a.stop = context.WithCancel(ctx)
	stdin, toAgent := io.Pipe()
	fromAgent, stdout := io.Pipe()
	toConn, rest := io.Pipe()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	var program sync.WaitGroup
	program.Go(func() {
		exit, err := box.Run(ctx, cmd)
		if a.fate = err; err == nil {
			a.fate = fmt.Errorf("%s ended with exit code %d", cmd.Argv[0], exit.Code)
		}
		_, _ = stdin.Close(), stdout.Close()
	})
	go func() {
		err := a.sift(fromAgent, rest)
		_ = fromAgent.Close()
		a.stop()
		if program.Wait(); err != nil {
			a.fate = fmt.Errorf("%s sent a message that cannot be read: %w", cmd.Argv[0], err)
		}
		close(a.exited)
		_ = rest.Close()
	}()
	a.conn = sdk.NewConnection(a.serve, toAgent, toConn)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-a.conn.Done()
		_ = toConn.Close() // it has stopped reading, and sift must not wait for it
	}()
	err := a.greet(ctx, cmd.Dir, sdk.SessionId(session.Earlier))
	if err == nil && session.Mode != "" {
		err = a.setMode(ctx, sdk.SessionModeId(session.Mode))
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Agent) greet(ctx context.Context, dir string, earlier sdk.SessionId) error {
	hello, err := call[struct {
		ProtocolVersion   int
		AgentCapabilities struct{ LoadSession bool }
	}](ctx, a, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "ax", Version: proto.Release()},
	})
	if err != nil {
		return err
	} else if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the protocol, not %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	a.loads = hello.AgentCapabilities.LoadSession
	if a.loads && earlier != "" && a.load(ctx, dir, earlier) == nil {
		a.session = earlier
		return nil
	}
	opened, err := call[struct{ SessionID sdk.SessionId }](ctx, a, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	a.session = opened.SessionID
	return err
}

func (a *Agent) load(ctx context.Context, dir string, id sdk.SessionId) error {
	a.muted.Store(true)
	defer a.muted.Store(false)
	_, err := call[struct{}](ctx, a, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}})
	return err
}

func (a *Agent) setMode(ctx context.Context, mode sdk.SessionModeId) error {
	a.muted.Store(true)
	defer a.muted.Store(false)
	if _, err := call[struct{}](ctx, a, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: a.session, ModeId: mode}); err != nil {
		return fmt.Errorf("it does not take the mode %s: %w", mode, err)
	}
	return nil
}

// Session returns the ID by which a later start can take up this session, or "" if the agent cannot do that.
func (a *Agent) Session() string {
	if !a.loads {
		return ""
	}
	return string(a.session)
}

// Prompt runs one turn, and returns what the agent said after its last tool call.
// A turn with no word and no call in it is asked again twice.
func (a *Agent) Prompt(ctx context.Context, text string) (string, error) {
	const tries = 3
	for range tries {
		answer, acted, err := a.turn(ctx, text)
		if acted || err != nil {
			return answer, err
		}
		text = "Your turn was empty. Carry on with the task or, if it is done, give your answer."
	}
	return "", fmt.Errorf("it said and did nothing in %d turns", tries)
}

func (a *Agent) turn(ctx context.Context, text string) (answer string, acted bool, err error) {
	end, err := call[struct{ StopReason sdk.StopReason }](ctx, a, sdk.AgentMethodSessionPrompt,
		sdk.PromptRequest{SessionId: a.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
	if err == nil && end.StopReason != sdk.StopReasonEndTurn {
		err = fmt.Errorf("it stopped before it was done: %s", end.StopReason)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.words.Reset()
	acted, a.acted = a.acted, false
	if answer = strings.TrimSpace(a.words.String()); err == nil && a.broken {
		err = fmt.Errorf("its turn failed: %s", a.host.Mask.Apply(answer))
	}
	return answer, acted, err
}

// Close ends the program, and waits for it.
func (a *Agent) Close() {
	a.stop()
	<-a.exited
}

// call blames the program's end, rather than the broken pipe that follows from it.
func call[T any](ctx context.Context, a *Agent, method string, params any) (T, error) {
	result, err := sdk.SendRequest[T](a.conn, ctx, method, params)
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return result, err
	}
	if strings.Contains(refusal.Error(), io.ErrClosedPipe.Error()) || ctx.Err() != nil {
		a.Close()
	}
	select {
	case <-a.exited:
		return result, a.fate
	default:
	}
	if refusal.Data != nil {
		details, _ := json.Marshal(refusal.Data)
		return result, fmt.Errorf("%s: %s %s", method, refusal.Message, details)
	}
	return result, fmt.Errorf("%s: %s", method, refusal.Message)
}

// sift takes the updates out of the agent's messages, and passes on the rest. The SDK
// would hang up on an agent that talks faster than the host listens; here the agent waits.
func (a *Agent) sift(messages io.Reader, rest io.Writer) error {
	lines := bufio.NewScanner(messages)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		var m struct {
			Method string
			Params struct{ Update update }
		}
		if err := json.Unmarshal(lines.Bytes(), &m); err == nil && m.Method == sdk.ClientMethodSessionUpdate {
			a.hear(m.Params.Update)
		} else if _, err := fmt.Fprintf(rest, "%s\n", lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}
