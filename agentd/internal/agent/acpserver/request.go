package acpserver

import (
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

// promptText keeps links in their place, since editors send "@file" as one, and puts attached text last.
func promptText(blocks []sdk.ContentBlock) (string, error) {
	var text, attached strings.Builder
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			text.WriteString(b.Text.Text)
		case b.ResourceLink != nil:
			fmt.Fprintf(&text, "[%s](%s)", b.ResourceLink.Name, b.ResourceLink.Uri)
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			fmt.Fprintf(&text, "<%s>", r.Uri)
			fmt.Fprintf(&attached, "\n\n<attachment uri=%q>\n%s\n</attachment>", r.Uri, r.Text)
		default:
			return "", invalid("a prompt can hold only text, links and text files")
		}
	}
	if strings.TrimSpace(text.String()) == "" {
		return "", invalid("the prompt is empty")
	}
	return text.String() + attached.String(), nil
}

func mcpServers(listed []sdk.McpServer) (map[string]config.MCPServer, error) {
	servers := map[string]config.MCPServer{}
	for _, s := range listed {
		switch {
		case s.Stdio != nil:
			env := map[string]string{}
			for _, v := range s.Stdio.Env {
				env[v.Name] = v.Value
			}
			servers[s.Stdio.Name] = config.MCPServer{Command: s.Stdio.Command, Args: s.Stdio.Args, Env: env}
		case s.Http != nil:
			servers[s.Http.Name] = config.MCPServer{URL: s.Http.Url, Headers: headers(s.Http.Headers)}
		case s.Sse != nil:
			servers[s.Sse.Name] = config.MCPServer{Type: "sse", URL: s.Sse.Url, Headers: headers(s.Sse.Headers)}
		default:
			return nil, invalid("an MCP server must be a command, or use http or sse")
		}
	}
	for name, s := range servers {
		if err := s.Validate(); err != nil {
			return nil, invalid("MCP server %q: %v", name, err)
		}
	}
	return servers, nil
}

func headers(listed []sdk.HttpHeader) map[string]string {
	byName := map[string]string{}
	for _, h := range listed {
		byName[h.Name] = h.Value
	}
	return byName
}
