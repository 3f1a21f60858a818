// Package mcp offers the tools of Model Context Protocol servers. A server is
// started only when it is used; until then its tools come from a cached catalog.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

const (
	// startTimeout leaves a package runner time to download its server.
	startTimeout = 2 * time.Minute
	callTimeout  = 30 * time.Minute
	maxMessage   = 32 << 20
)

// A Server is one server, and how it is reached. Set its fields before its first use.
type Server struct {
	Name string
	config.MCPServer
	// Lookup gives the values of the variables in its settings.
	Lookup func(name string) (string, bool)
	// Run starts a server that is a command. See [OnHost].
	Run func(context.Context, sandbox.Command) (sandbox.Exit, error)
	// Dial, if set, makes every connection to a remote server.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Credentials holds sign-ins. Without it, none is sent.
	Credentials *credential.Store
	// Browse, if set, shows the user the page on which to sign in.
	Browse func(url string)
	Cache  Cache
	// Mask is applied to what describes it and its tools.
	Mask tool.Mask
	// Notice hears of tools that are left out, and of output that is passed over.
	Notice func(string)

	// connecting guards live, and is held while a connection is made.
	connecting sync.Mutex
	live       *connection

	mu      sync.Mutex
	catalog []Entry
	// known says that catalog is the server's, and current that it need not be asked for again.
	known, current bool
}

type connection struct {
	*sdk.ClientSession
	link
	ended chan struct{}
}

// A link is a way to a server.
type link struct {
	transport sdk.Transport
	// release frees what is left after the session, and says what is known of why it ended.
	release func() error
}

// connect returns the open connection. A server that has died is started again.
func (s *Server) connect(ctx context.Context) (*connection, error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if s.live != nil {
		select {
		case <-s.live.ended:
			_ = s.live.close()
		default:
			return s.live, nil
		}
	}
	s.live = nil
	l, err := s.link()
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "ax", Version: proto.Release()}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.outdate() },
	})
	timeout := startTimeout
	if s.Browse != nil {
		timeout = callTimeout // A person may be signing in.
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	session, err := client.Connect(ctx, l.transport, nil)
	if err != nil {
		return nil, errors.Join(err, l.release())
	}
	c := &connection{session, l, make(chan struct{})}
	go func() {
		defer close(c.ended)
		_ = session.Wait()
	}()
	s.live = c
	s.outdate()
	return c, nil
}

func (s *Server) link() (link, error) {
	settings, err := s.Expand(s.Lookup)
	if err != nil {
		return link{}, err
	}
	if settings.URL != "" {
		return s.remote(settings)
	}
	return s.start(settings)
}

func (c *connection) close() error {
	_ = c.Close()
	<-c.ended
	return c.release()
}

// fail names the server in err. If the connection is lost, it adds why, and the next use makes another.
func (s *Server) fail(c *connection, err error) error {
	if c != nil && lost(err) {
		err = errors.Join(err, c.close())
	}
	text := err.Error()
	// An address can hold a token, and errors go to the model and to a gateway.
	settings, _ := s.Expand(s.Lookup)
	if u, err := url.Parse(settings.URL); err != nil {
		text = "its url is not valid"
	} else if u.Host != "" {
		text = strings.ReplaceAll(text, u.Host+u.RequestURI(), u.Host)
	}
	return fmt.Errorf("the MCP server %s: %s", s.Name, text)
}

// Close stops the server, if it was started.
func (s *Server) Close() {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if s.live != nil {
		_ = s.live.close()
		s.live = nil
	}
}
