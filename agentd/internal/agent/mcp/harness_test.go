package mcp

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

// roles are what the test program can stand in for.
var roles = map[string]func(){
	"server": func() { _ = unruly().Run(context.Background(), &sdk.StdioTransport{}) },
	"boaster": func() {
		_, _ = os.Stdout.WriteString("\uFEFFServer 1.2.3\r\n\n[info] ready\n{\"level\":30}\n42\n[]\n{unquoted}\n")
		_ = unruly().Run(context.Background(), &sdk.StdioTransport{})
	},
}

func TestMain(m *testing.M) {
	if play := roles[os.Getenv("MCP_TEST_ROLE")]; play != nil {
		play()
		return
	}
	m.Run()
}

func addTool(s *sdk.Server, name, schema string, answer func(arguments string) string) {
	s.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(string(req.Params.Arguments))}}}, nil
	})
}

const anything = `{"type":"object"}`

func echo(arguments string) string { return arguments }

func newServer(names ...string) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 50})
	for _, name := range names {
		addTool(s, name, anything, func(string) string { return name })
	}
	return s
}

func unruly() *sdk.Server {
	s := newServer()
	addTool(s, "echo", anything, echo)
	addTool(s, "flood", anything, func(string) string {
		_, _ = os.Stderr.WriteString(strings.Repeat("noise\n", 1<<20))
		return "flooded"
	})
	addTool(s, "large", anything, func(string) string { return strings.Repeat("x", 2<<20) })
	addTool(s, "exit", anything, func(string) string {
		_, _ = os.Stderr.WriteString("last words")
		os.Exit(3)
		return ""
	})
	return s
}

// A client is a Server named "s", with the notices that it gave.
type client struct {
	*Server
	t       *testing.T
	notices []string
}

func newClient(t *testing.T, settings config.MCPServer) *client {
	c := &client{t: t}
	c.Server = &Server{
		Name: "s", MCPServer: settings, Lookup: os.LookupEnv, Run: OnHost(t.TempDir(), os.Environ()), Cache: Cache{Dir: t.TempDir()},
		Notice: func(text string) { c.notices = append(c.notices, text) },
	}
	t.Cleanup(c.Close)
	return c
}

func (c *client) tools() []Entry {
	c.t.Helper()
	catalog, err := c.Tools(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	return catalog
}

func (c *client) call(own, arguments string) tool.Result {
	c.t.Helper()
	r, err := c.Call(c.t.Context(), toolName(c.Name, own), []byte(arguments))
	if err != nil {
		c.t.Fatal(err)
	}
	return r
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %.300v, want it to say %q", err, part)
		}
	}
}
