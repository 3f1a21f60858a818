package mcp

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

func clientOf(t *testing.T, s *sdk.Server) *client {
	return newClient(t, config.MCPServer{URL: serve(t, overHTTP(s))})
}

func TestAwkwardNamesBecomeDistinctStableAndLegal(t *testing.T) {
	long := strings.Repeat("n", 99)
	names := []string{"a.b", "a_b", "x/y", long + "1", long + "2", "検索", "保存", lister}
	for _, server := range []string{"s", "my server", "s__a", long} {
		c := clientOf(t, newServer(names...))
		c.Name = server
		seen := map[string]bool{prefix(server) + lister: true}
		for _, e := range c.tools() {
			if !regexp.MustCompile(`^mcp__[\w-]{1,59}$`).MatchString(e.Name) || seen[e.Name] || c.call(e.Own, "{}").Text != e.Own {
				t.Errorf("%s of %s is called %s", e.Own, server, e.Name)
			}
			seen[e.Name] = true
		}
		if len(seen) != len(names)+1 || (server != "s" && strings.HasPrefix(prefix(server), prefix("s"))) {
			t.Errorf("%s has the tools %v", server, seen)
		}
	}
	if got := toolName("s", "a_b") + " " + toolName("s", "a.b"); got != "mcp__s__a_b mcp__s__a_b_2e7336dc" {
		t.Errorf("got %s; users' rules hold these names", got)
	}
}

func TestSchemasAreAdaptedOrLeftOutByName(t *testing.T) {
	cases := map[string][2]string{
		"good":        {`{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`, `{"properties":{"a":{"type":"string"}},"required":["a"],"type":"object"}`},
		"undescribed": {`{"type":"object","properties":{"a":{}},"required":["a","b"]}`, `{"properties":{"a":{}},"required":["a"],"type":"object"}`},
		"union": {`{"type":"object","anyOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"properties":{"b":true}}]}`,
			`{"properties":{"a":{"type":"string"},"b":{}},"type":"object"}`},
		"array": {`{"type":"object","properties":{"a":{"type":"array"}}}`, `{"properties":{"a":{"items":{},"type":"array"}},"type":"object"}`},
		"tree": {`{"type":"object","properties":{"n":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}}}`,
			`{"properties":{"n":{"properties":{"next":{}},"type":"object"}},"type":"object"}`},
	}
	s := newServer()
	for name, schemas := range cases {
		addTool(s, name, schemas[0], echo)
	}
	var doubling []string
	for i := range 60 {
		doubling = append(doubling, fmt.Sprintf(`"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i, i+1))
	}
	addTool(s, "vast", `{"type":"object","$ref":"#/$defs/0","$defs":{`+strings.Join(doubling, ",")+`}}`, echo)
	c := clientOf(t, s)
	for _, e := range c.tools() {
		if string(e.Parameters) != cases[e.Own][1] {
			t.Errorf("%s has the schema %s", e.Own, e.Parameters)
		}
	}
	if len(c.tools()) != len(cases) || len(c.notices) != 1 || !strings.Contains(c.notices[0], `"vast"`) || c.call("good", `{"a":"x"}`).Text != `{"a":"x"}` {
		t.Errorf("%d tools, with the notices %q", len(c.tools()), c.notices)
	}
}

func manyTools() *sdk.Server {
	var names []string
	for i := range 120 {
		names = append(names, fmt.Sprintf("t%03d", i))
	}
	return newServer(names...)
}

func TestPagesAreFollowedUntilACursorRepeats(t *testing.T) {
	if c := clientOf(t, manyTools()); len(c.tools()) != 120 || c.notices != nil {
		t.Errorf("%d tools, with the notices %q", len(c.tools()), c.notices)
	}
	s := manyTools()
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if list, ok := req.(*sdk.ListToolsRequest); ok && list.Params != nil {
				list.Params.Cursor = ""
			}
			return next(ctx, method, req)
		}
	})
	if c := clientOf(t, s); len(c.tools()) != 50 || len(c.notices) != 1 {
		t.Errorf("%d tools, with the notices %q", len(c.tools()), c.notices)
	}
}

func TestToolsBeyondTheLimitCanBeBroughtForward(t *testing.T) {
	box := NewToolbox([]*Server{clientOf(t, manyTools()).Server}, 1<<20)
	offers := func(name string) bool {
		return slices.ContainsFunc(box.Offered(), func(t model.Tool) bool { return t.Name == "mcp__s__"+name })
	}
	list := func(arguments string) {
		found, _ := box.Find("mcp__s__" + lister)
		plan, err := found.Plan(arguments)
		if err == nil {
			_, err = plan.Run(t.Context(), tool.Env{})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if list("{}"); !offers("t000") || offers("t119") || !offers(lister) || len(box.Offered()) > maxOffered {
		t.Errorf("%d tools are offered", len(box.Offered()))
	}
	if list(`{"load":["t119"]}`); !offers("t119") {
		t.Error("the tool that was asked for is not offered")
	}
}
