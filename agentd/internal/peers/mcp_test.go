//go:build linux && peers

package peers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

func caller(t *testing.T, settings config.MCPServer) func(name, arguments, want string) tool.Result {
	s := &mcp.Server{Name: "s", MCPServer: settings, Run: mcp.OnHost(t.TempDir(), os.Environ()), Notice: func(text string) { t.Error(text) }}
	t.Cleanup(s.Close)
	return func(name, arguments, want string) tool.Result {
		t.Helper()
		r, err := s.Call(t.Context(), "mcp__s__"+name, []byte(arguments))
		if err != nil || !strings.Contains(r.Text, want) {
			t.Errorf("%s gave %q, %v", name, r.Text, err)
		}
		return r
	}
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	serve(t, "3001", "mcp-server-everything", "streamableHttp")
	serve(t, "3002", "mcp-server-everything", "sse")
	for _, settings := range []config.MCPServer{
		{Command: "mcp-server-everything"}, {URL: "http://127.0.0.1:3001/mcp"}, {URL: "http://127.0.0.1:3002/sse", Type: "sse"},
	} {
		call := caller(t, settings)
		call("echo", `{"message":"你好"}`, "你好")
		call("get-sum", `{"a":2,"b":40}`, "42")
		call("get-resource-links", `{"count":1}`, "demo://")
		if len(call("get-tiny-image", "{}", "image").Images) != 1 {
			t.Error("the image is missing")
		}
	}
}

func TestServerFilesystem(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	call := caller(t, config.MCPServer{Command: "mcp-server-filesystem", Args: []string{dir}})
	call("write_file", fmt.Sprintf(`{"path":"%s/a","content":"kept"}`, dir), "wrote")
	call("read_text_file", fmt.Sprintf(`{"path":"%s/a"}`, dir), "kept")
	if !call("read_text_file", fmt.Sprintf(`{"path":"%s/b"}`, t.TempDir()), "denied").Failed {
		t.Error("a refusal is not a failure")
	}
}

// scenarios are the suite's for clients, less those that docs/mcp.md lists as exceptions.
const scenarios = `initialize tools_call sse-retry
	auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3 auth/basic-cimd auth/pre-registration
	auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined auth/scope-step-up auth/scope-retry-limit
	auth/token-endpoint-auth-basic auth/token-endpoint-auth-post auth/token-endpoint-auth-none
	auth/2025-03-26-oauth-endpoint-fallback
	auth/resource-mismatch auth/offline-access-scope auth/offline-access-not-supported`

func TestConformance(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	for scenario := range strings.FieldsSeq(scenarios) {
		t.Run(scenario, func(t *testing.T) {
			if scenario != "sse-retry" { // It measures a delay.
				t.Parallel()
			}
			cmd := exec.CommandContext(t.Context(), "conformance", "client", "--command", self, "--scenario", scenario)
			cmd.Dir = t.TempDir()
			cmd.Env = append(os.Environ(), "PEERS_ROLE=client", "AX_HOME="+filepath.Join(cmd.Dir, "home"))
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// conformanceClient signs in as a user with a browser would, and calls every tool.
func conformanceClient(url string) {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // Few scenarios have one.
	client := config.OAuthClient{ClientID: given.ID, ClientSecret: given.Secret, MetadataURL: "https://conformance-test.local/client-metadata.json"}
	s := &mcp.Server{
		Name: "s", MCPServer: config.MCPServer{URL: url, OAuth: client}, Credentials: new(credential.In(os.Getenv("AX_HOME"))),
		Browse: func(page string) {
			res, err := http.Get(page)
			exitIf(err)
			_ = res.Body.Close()
		},
	}
	defer s.Close()
	catalog, err := s.Tools(context.Background())
	exitIf(err)
	for _, e := range catalog {
		_, err := s.Call(context.Background(), e.Name, []byte(`{"a":2,"b":3}`))
		exitIf(err)
	}
}
