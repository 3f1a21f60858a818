// Package acpserver offers the agent to editors and other clients of the Agent Client Protocol.
package acpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto"
)

// noSuchSession is the protocol's code for a resource that was not found.
const noSuchSession = -32002

// Options describe a server.
type Options struct {
	// Agent is what every session starts from.
	Agent harness.Options
	// Dir is the folder of requests that name no session.
	Dir string
	// Open gives o a sandbox in dir and opens it. The function that it returns closes both.
	Open func(ctx context.Context, o harness.Options, dir string) (*harness.Harness, func(), error)
	// Log takes notices and faults, which the protocol has no place for.
	Log *slog.Logger
}

type server struct {
	Options
	client *sdk.AgentSideConnection

	mu sync.Mutex
	// sessions is nil once the server has stopped.
	sessions map[sdk.SessionId]*conversation
}

// Serve answers one client until in ends or ctx is done. Turns that are under way are then suspended.
func Serve(ctx context.Context, in io.Reader, out io.Writer, o Options) {
	s := &server{Options: o, sessions: map[sdk.SessionId]*conversation{}}
	// The SDK starts to read before its connection is whole, so the input is held back until then.
	held, release := io.Pipe()
	s.client = sdk.NewAgentSideConnection(s, out, io.MultiReader(held, in))
	s.client.SetLogger(o.Log)
	_ = release.Close()
	select {
	case <-s.client.Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	open := s.sessions
	s.sessions = nil
	s.mu.Unlock()
	for _, c := range open {
		c.close()
	}
}

func (*server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "ax", Version: proto.Release()},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:         true,
			McpCapabilities:     sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities:  sdk.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{}},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id := sdk.SessionId(session.NewID())
	_, err := s.open(ctx, id, r.Cwd, r.McpServers)
	return sdk.NewSessionResponse{SessionId: id}, err
}

func (s *server) ResumeSession(ctx context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	_, err := s.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	return sdk.ResumeSessionResponse{}, err
}

func (s *server) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	c, err := s.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	if err == nil {
		err = failure(agent.Replay(harness.Sessions(s.Agent.Config), string(r.SessionId), c.send))
	}
	return sdk.LoadSessionResponse{}, err
}

func (s *server) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.drop(r.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (s *server) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	c, err := s.find(r.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	text, err := promptText(r.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	reason, err := c.prompt(ctx, text)
	return sdk.PromptResponse{StopReason: reason}, failure(err)
}

// Cancel has nothing to do: the connection ends the context of the session's prompt.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) reopen(ctx context.Context, id sdk.SessionId, cwd string, servers []sdk.McpServer) (*conversation, error) {
	if !harness.Sessions(s.Agent.Config).Has(string(id)) {
		return nil, sdk.NewRequestError(noSuchSession, fmt.Sprintf("there is no session %q; see `ax sessions --all`", id), nil)
	}
	s.drop(id)
	return s.open(ctx, id, cwd, servers)
}

func (s *server) open(ctx context.Context, id sdk.SessionId, cwd string, servers []sdk.McpServer) (*conversation, error) {
	dir, err := filepath.EvalSymlinks(cwd)
	if err != nil || !filepath.IsAbs(cwd) {
		return nil, invalid("cwd must be the absolute path of a folder, and %q is not", cwd)
	}
	c := newConversation(id, s.client, s.Log)
	o := s.Agent
	o.SessionID, o.Host = string(id), c.host()
	if o.MCPServers, err = mcpServers(servers); err != nil {
		return nil, err
	}
	// The sandbox outlives the request.
	if c.harness, c.release, err = s.Open(context.WithoutCancel(ctx), o, dir); err != nil {
		return nil, failure(err)
	}
	c.dir = dir
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		c.close()
		return nil, failure(errClosed)
	}
	s.sessions[id] = c
	return c, nil
}

func (s *server) find(id sdk.SessionId) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.sessions[id]; c != nil {
		return c, nil
	}
	return nil, sdk.NewRequestError(noSuchSession, fmt.Sprintf("session %q is not open; load or resume it", id), nil)
}

func (s *server) drop(id sdk.SessionId) {
	s.mu.Lock()
	c := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if c != nil {
		c.close()
	}
}

func invalid(format string, args ...any) error {
	return sdk.NewRequestError(sdk.NewInvalidParams(nil).Code, fmt.Sprintf(format, args...), nil)
}

// failure puts the cause in the error's message, which is all that most clients show.
func failure(err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[config.Error](err); ok {
		return invalid("%v", err)
	}
	return sdk.NewRequestError(sdk.NewInternalError(nil).Code, err.Error(), nil)
}
