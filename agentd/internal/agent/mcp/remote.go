package mcp

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

func (s *Server) remote(settings config.MCPServer) (link, error) {
	address, err := url.Parse(settings.URL)
	if err != nil {
		return link{}, err
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	if s.Dial != nil {
		base.Proxy, base.DialContext = nil, s.Dial
	}
	client := &http.Client{Transport: headed{base, strings.Replace(address.Scheme, "ws", "http", 1), address.Host, settings.Headers}}
	l := link{release: func() error {
		base.CloseIdleConnections()
		return nil
	}}
	switch {
	case strings.HasPrefix(address.Scheme, "ws"):
		l.transport = socketTransport{settings.URL, client}
	case settings.Type == "sse":
		l.transport = lasting{&sdk.SSEClientTransport{Endpoint: settings.URL, HTTPClient: client, MaxEventSize: maxMessage}}
	default:
		t := &sdk.StreamableClientTransport{Endpoint: settings.URL, HTTPClient: client, MaxEventSize: maxMessage}
		if s.Credentials != nil {
			t.OAuthHandler = &signIn{Server: s, settings: settings}
		}
		l.transport = t
	}
	return l, nil
}

// headed adds headers to the requests for one origin, so that no redirect carries them elsewhere.
type headed struct {
	next         http.RoundTripper
	scheme, host string
	headers      map[string]string
}

func (h headed) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "ax")
	if req.URL.Scheme == h.scheme && req.URL.Host == h.host {
		for name, value := range h.headers {
			req.Header.Set(name, value)
		}
	}
	return h.next.RoundTrip(req)
}

// lasting keeps a transport's stream open after the context that it was made under has ended.
type lasting struct{ sdk.Transport }

func (t lasting) Connect(ctx context.Context) (sdk.Connection, error) {
	stream, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	return t.Transport.Connect(stream)
}

// socketTransport sends each message as one WebSocket text frame.
type socketTransport struct {
	url    string
	client *http.Client
}

func (t socketTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, _, err := websocket.Dial(ctx, t.url, &websocket.DialOptions{HTTPClient: t.client, Subprotocols: []string{"mcp"}})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	return socket{conn}, nil
}

type socket struct{ conn *websocket.Conn }

func (s socket) Read(ctx context.Context) (jsonrpc.Message, error) {
	_, data, err := s.conn.Read(ctx)
	if err != nil {
		return nil, err
	}
	return jsonrpc.DecodeMessage(data)
}

func (s socket) Write(ctx context.Context, m jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	return s.conn.Write(ctx, websocket.MessageText, data)
}

func (s socket) Close() error    { return s.conn.CloseNow() }
func (socket) SessionID() string { return "" }
