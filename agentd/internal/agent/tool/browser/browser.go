// Package browser holds the tool that drives the user's Chrome or Chromium. The
// browser runs in the agent's sandbox, so it reaches only what commands can.
package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool/web"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/acp"
)

const timeout = time.Minute

// A Browser starts when it is first used. Its calls run alone, so it needs no lock.
type Browser struct {
	box     sandbox.Sandbox
	program string
	watch   func(View)
	chrome  *chrome
	// tabs are in the order in which they were first seen.
	tabs    []*tab
	current *tab
	// opened has the sites that a call was allowed to open.
	opened map[permission.Grant]bool
}

// New returns a browser that will run program in box. If watch is set, it is called after each call.
func New(box sandbox.Sandbox, program string, watch func(View)) *Browser {
	return &Browser{box: box, program: program, watch: watch, opened: map[permission.Grant]bool{}}
}

// Close ends the browser, and so removes its profile.
func (b *Browser) Close() {
	if b.chrome != nil {
		b.chrome.stop()
		b.chrome.Wait()
		b.chrome, b.tabs, b.current = nil, nil, nil
	}
}

type params struct {
	Operation string `json:"operation" enum:"open snapshot click type screenshot tabs"`
	URL       string `json:"url,omitempty"`
	NewTab    bool   `json:"new_tab,omitempty"`
	Ref       int64  `json:"ref,omitempty" jsonschema:"A [number] in the snapshot"`
	Text      string `json:"text,omitempty" jsonschema:"Replaces the value; \\n presses Enter"`
	Tab       int    `json:"tab,omitempty" jsonschema:"Switch to this tab first"`
}

// Tool returns "browser".
func (b *Browser) Tool() tool.Tool {
	return tool.New("browser", "Drive a headless browser. localhost is where your commands run.", b.plan)
}

func (b *Browser) plan(p params) (tool.Plan, error) {
	plan := tool.Plan{Title: strings.TrimSpace("Browser: " + p.Operation + " " + p.URL), Kind: acp.Fetch, Subject: p.URL}
	if p.Operation == "open" {
		need, err := site(p.URL)
		if err != nil {
			return plan, err
		}
		plan.Needs = []permission.Need{need}
	}
	plan.Run = func(ctx context.Context, env tool.Env) (tool.Result, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("the page did not answer in "+timeout.String()))
		defer cancel()
		for _, need := range plan.Needs {
			b.opened[need.Grant()] = true
		}
		result, err := b.run(ctx, env, p)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if b.watch != nil && len(b.tabs) > 0 {
			b.watch(b.view(ctx, env))
		}
		return result, err
	}
	return plan, nil
}

func site(address string) (permission.Need, error) {
	u, err := url.Parse(address)
	if err != nil {
		return permission.Need{}, err
	}
	need, err := web.Need(u)
	need.Capability = permission.Browser
	return need, err
}

func (b *Browser) run(ctx context.Context, env tool.Env, p params) (result tool.Result, err error) {
	if err := b.chooseTab(ctx, p); err != nil {
		return result, err
	}
	if p.Operation == "tabs" {
		return tool.Result{Text: b.listTabs()}, nil
	}
	t := b.current
	if p.Operation != "open" {
		if err := b.checkSite(env, t); err != nil {
			return result, err
		}
	}
	switch p.Operation {
	case "screenshot":
		picture, err := t.picture(ctx, 80)
		return tool.Result{Text: "A screenshot of " + t.url, Images: []model.Image{{MediaType: "image/jpeg", Data: picture}}}, err
	case "open":
		t.unstick(ctx)
		err = t.do(ctx, chromedp.Navigate(p.URL))
	case "click":
		err = t.do(ctx, click(p.Ref), settle)
	case "type":
		err = t.do(ctx, replaceText(p.Ref, p.Text), settle)
	}
	if err == nil {
		err = b.refreshTabs(ctx)
	}
	if err == nil {
		err = b.checkSite(env, t)
	}
	if err == nil {
		result.Text, err = t.snapshot(ctx)
	}
	result.Text = b.listTabs() + "\n" + result.Text
	return result, err
}

// checkSite keeps the agent from reading or using a site that a link or a redirect has led to.
func (b *Browser) checkSite(env tool.Env, t *tab) error {
	need, err := site(t.url)
	if err == nil && !b.opened[need.Grant()] && !env.Allowed(need) {
		err = fmt.Errorf("the tab is now at another site; to ask for permission, open %s", t.url)
	}
	return err
}

func (b *Browser) chooseTab(ctx context.Context, p params) (err error) {
	if b.chrome != nil && b.chrome.ctx.Err() != nil {
		b.Close()
	}
	if b.chrome == nil && p.Operation == "open" {
		if b.chrome, err = start(ctx, b.box, b.program); err != nil {
			return err
		}
	}
	if b.chrome == nil {
		return errors.New("no page is open")
	}
	if err := b.refreshTabs(ctx); err != nil {
		return err
	}
	switch {
	case p.Tab < 0 || p.Tab > len(b.tabs):
		return fmt.Errorf("there is no tab %d:\n%s", p.Tab, b.listTabs())
	case p.Tab > 0:
		b.current = b.tabs[p.Tab-1]
	case p.Operation == "open" && (p.NewTab || b.current == nil):
		var made struct {
			ID target.ID `json:"targetId"`
		}
		if err := b.chrome.call(ctx, "Target.createTarget", map[string]string{"url": "about:blank", "browserContextId": b.chrome.profile.ID}, &made); err != nil {
			return err
		}
		b.current = &tab{id: made.ID}
		b.tabs = append(b.tabs, b.current)
	case b.current == nil:
		return errors.New("the page has closed its tab")
	}
	return b.current.attach(ctx, b.chrome)
}

// refreshTabs learns of the tabs that pages have opened and closed, and where each is now.
func (b *Browser) refreshTabs(ctx context.Context) error {
	var all struct {
		Targets []*target.Info `json:"targetInfos"`
	}
	if err := b.chrome.call(ctx, "Target.getTargets", nil, &all); err != nil {
		return err
	}
	open := map[*tab]bool{}
	for _, info := range all.Targets {
		if info.Type != "page" || string(info.BrowserContextID) != b.chrome.profile.ID {
			continue
		}
		i := slices.IndexFunc(b.tabs, func(t *tab) bool { return t.id == info.TargetID })
		if i < 0 {
			i, b.tabs = len(b.tabs), append(b.tabs, &tab{id: info.TargetID})
		}
		b.tabs[i].url, open[b.tabs[i]] = info.URL, true
	}
	if b.tabs = slices.DeleteFunc(b.tabs, func(t *tab) bool { return !open[t] }); !open[b.current] {
		b.current = nil
	}
	return nil
}

func (b *Browser) listTabs() string {
	var list strings.Builder
	for i, t := range b.tabs {
		if fmt.Fprintf(&list, "Tab %d: %s", i+1, t.url); t == b.current {
			list.WriteString(" (current)")
		}
		list.WriteByte('\n')
	}
	return list.String()
}
