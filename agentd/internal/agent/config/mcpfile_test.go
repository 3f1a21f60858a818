package config

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
)

func loadMCP(text string) (servers, said string) {
	p, err := LoadProject(fstest.MapFS{MCPFile: {Data: []byte(text)}}, "", MCPFile)
	if err != nil {
		return "", err.Error()
	}
	data, _ := json.Marshal(p.settings.MCPServers)
	return string(data), strings.Join(p.Remarks, "\n")
}

func TestServersReadTheSameInEveryAgentsForm(t *testing.T) {
	const servers = `"文件": {"command": "npx", "args": ["a//b", "8080"], "env": {"V": "3.10", "ON": "true"}},
		"web": {"url": "https://example.com/mcp", "disabled": true}`
	const want = `{"web":{"url":"https://example.com/mcp","disabled":true},"文件":{"command":"npx","args":["a//b","8080"],"env":{"ON":"true","V":"3.10"}}}`
	wrapped := `{"mcpServers": {` + servers + `}}`
	for _, text := range []string{
		wrapped,
		"\uFEFF" + strings.ReplaceAll(wrapped, "\n", "\r\n"),
		"// ours\n{\"mcpServers\": { /* all */ " + servers + ",},} // the end",
		`{"inputs": [{"id": "key"}], "servers": {"_comment": "ours", ` + servers + `}, "other": {}}`,
		`{"$schema": "https://example.com/s", ` + servers + `}`,
		strings.NewReplacer(`"8080"`, "8080", `"3.10"`, "3.10", `"true"`, `true, "UNSET": null`).Replace(wrapped),
		strings.NewReplacer(`"url"`, `"httpUrl"`, `"disabled": true`, `"enabled": false, "timeout": 5`).Replace(wrapped),
		strings.Replace(wrapped, `"url"`, `"serverUrl"`, 1),
	} {
		if got, said := loadMCP(text); got != want || said != "" {
			t.Errorf("%s\ngave %s\n%s", text, got, said)
		}
	}
	for _, text := range []string{"", "// none yet", "{}", `{"mcpServers": null}`} {
		if _, said := loadMCP(text); said != "" {
			t.Errorf("%q: %s", text, said)
		}
	}
}

func TestABadServerCostsOnlyItself(t *testing.T) {
	for entry, why := range map[string]string{
		`{}`:                                    "needs either a command or a url",
		`"npx x"`:                               "expected an object",
		`{"url": "localhost:1"}`:                "begins with http://",
		`{"command": ["npx"]}`:                  "command cannot be a JSON array",
		`{"command": "x", "args": "-y"}`:        "args cannot be a JSON string",
		`{"command": "x", "env": {"A": ["b"]}}`: "env cannot be a JSON array",
	} {
		got, said := loadMCP("{\"mcpServers\": {\n\"bad\": " + entry + `, "good": {"command": "x"}}}`)
		if got != `{"good":{"command":"x"}}` || !strings.HasPrefix(said, `.mcp.json:2: the MCP server "bad" was left out`) || !strings.Contains(said, why) {
			t.Errorf("%s gave %s\n%s", entry, got, said)
		}
	}
}

func TestNoServerGoesMissingInSilence(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcp_servers": {"a": {"command": "x"}}}`:   `"mcp_servers" was left out`,
		`{"mcpServers": [{"command": "x"}]}`:         "expected servers by name",
		strings.Repeat("[", maxSize):                 "is limited to",
		`[{"command": "x"}]`:                         "expected an object",
		"{\n\"a\": {\"command\" \"x\"}}":             ".mcp.json: line 2, column 17",
		`{"a": {"command": "x", "envFile": ".env"}}`: "no envFile",
	} {
		if _, said := loadMCP(text); !strings.Contains(said, want) {
			t.Errorf("%s: got %q, want %q", text, said, want)
		}
	}
}

func TestAnEditorsInputComesFromAVariable(t *testing.T) {
	s := MCPServer{Args: []string{"${input:api-key}"}}
	if got, err := s.Expand(func(name string) (string, bool) { return "<" + name + ">", true }); err != nil || got.Args[0] != "<API_KEY>" {
		t.Errorf("got %q, %v", got.Args, err)
	}
	if _, err := s.Expand(func(string) (string, bool) { return "", false }); err == nil || !strings.Contains(err.Error(), "API_KEY is not set") {
		t.Errorf("unset: %v", err)
	}
}
