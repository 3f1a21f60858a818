package browser

import (
	"context"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

// A View is the browser after a call, for people who follow the agent.
type View struct {
	// Tabs has each tab's address, and Current is an index of it, or -1.
	Tabs    []string `json:"tabs"`
	Current int      `json:"current"`
	// Picture is a JPEG of the current tab, if the agent may see that.
	Picture []byte `json:"picture,omitempty"`
}

func (b *Browser) view(ctx context.Context, env tool.Env) View {
	const quality, most = 40, 256 << 10
	v := View{Current: slices.Index(b.tabs, b.current)}
	for _, t := range b.tabs {
		v.Tabs = append(v.Tabs, t.url)
	}
	if t := b.current; t != nil && t.ctx != nil && b.checkSite(env, t) == nil {
		if picture, err := t.picture(ctx, quality); err == nil && len(picture) <= most {
			v.Picture = picture
		}
	}
	return v
}
