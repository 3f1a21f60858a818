// Package web holds the tool that reads pages and searches the web. It runs in
// the agent's own process, so it guards the private network itself.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto/acp"
)

const timeout = 45 * time.Second

type web struct {
	service config.Search
	reach   func(host string, port int) error
	public  func(netip.AddrPort) bool
}

// Tool returns "web". If reach is set, it can refuse the host of a page.
func Tool(service config.Search, reach func(host string, port int) error) tool.Tool {
	return web{service, reach, func(a netip.AddrPort) bool { return egress.Public(a.Addr()) }}.tool()
}

func (w web) tool() tool.Tool {
	description := "Fetch a public web page as Markdown, or search the web."
	if w.service.API == "" {
		description = "Fetch a public web page as Markdown. Search is not set up."
	}
	return tool.New("web", description, w.plan)
}

type params struct {
	Operation string `json:"operation" enum:"fetch search"`
	URL       string `json:"url,omitempty"`
	Query     string `json:"query,omitempty"`
}

func (w web) plan(p params) (tool.Plan, error) {
	address, title, do := p.URL, "Fetch "+p.URL, w.fetch
	if p.Operation == "search" {
		var err error
		if address, err = w.searchURL(p.Query); err != nil {
			return tool.Plan{}, err
		}
		title, do = "Search the web for "+p.Query, w.search
	}
	u, err := url.Parse(address)
	if err != nil {
		return tool.Plan{}, err
	}
	host, err := Need(u)
	return tool.Plan{
		Title: title, Kind: acp.Fetch, Subject: u.String(), Needs: []permission.Need{host}, Effects: tool.Effects{Scope: tool.Listed},
		Run: func(ctx context.Context, env tool.Env) (tool.Result, error) {
			ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("no answer in "+timeout.String()))
			defer cancel()
			text, err := do(ctx, env, u)
			return tool.Result{Text: text}, err
		},
	}, err
}

// Need names u's host and port in the one spelling that rules see.
func Need(u *url.URL) (permission.Need, error) {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if port == "" || u.Hostname() == "" {
		return permission.Need{}, fmt.Errorf("%q is not an http:// or https:// address", u)
	}
	host := strings.ToLower(u.Hostname())
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	subject := net.JoinHostPort(strings.TrimSuffix(host, "."), cmp.Or(strings.TrimLeft(u.Port(), "0"), port))
	return permission.Need{Capability: permission.Network, Subject: subject}, nil
}
