package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const maxImage = 5 << 20

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Call runs the tool that the model knows by name. It is never repeated.
func (s *Server) Call(ctx context.Context, name string, arguments json.RawMessage) (tool.Result, error) {
	c, catalog, err := s.open(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	i := slices.IndexFunc(catalog, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		return tool.Result{}, fmt.Errorf("there is no tool %s; %s%s lists those of this server", name, prefix(s.Name), lister)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := c.CallTool(ctx, &sdk.CallToolParams{Name: catalog[i].Own, Arguments: arguments})
	if err != nil {
		return tool.Result{}, s.fail(c, err)
	}
	return result(reply)
}

// lost reports whether err is the connection's, and not an answer or the caller's own doing.
func lost(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	return errors.Is(err, sdk.ErrConnectionClosed) || (!answered && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded))
}

func result(reply *sdk.CallToolResult) (tool.Result, error) {
	r := tool.Result{Failed: reply.IsError}
	var texts []string
	for _, content := range reply.Content {
		text := "[Content that is neither text nor a usable image was left out.]"
		switch c := content.(type) {
		case *sdk.TextContent:
			text = c.Text
		case *sdk.ImageContent:
			if slices.Contains(imageTypes, c.MIMEType) && len(c.Data) <= maxImage {
				text, r.Images = "[An image.]", append(r.Images, model.Image{MediaType: c.MIMEType, Data: c.Data})
			}
		case *sdk.ResourceLink:
			text = fmt.Sprintf("[%s](%s) %s", c.Name, c.URI, c.Description)
		case *sdk.EmbeddedResource:
			if c.Resource != nil && c.Resource.Text != "" {
				text = c.Resource.URI + ":\n" + c.Resource.Text
			}
		}
		texts = append(texts, text)
	}
	if r.Text = strings.Join(texts, "\n"); r.Text != "" || reply.StructuredContent == nil {
		return r, nil
	}
	data, err := json.Marshal(reply.StructuredContent)
	r.Text = string(data)
	return r, err
}
