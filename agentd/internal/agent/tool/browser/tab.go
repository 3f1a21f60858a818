package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

type step = chromedp.Action[chromedp.Void]

type tab struct {
	id  target.ID
	url string
	// ctx is set once the tab is attached.
	ctx context.Context
}

// attach also accepts the page's dialogs from now on, since one that is open stops everything else.
func (t *tab) attach(ctx context.Context, c *chrome) error {
	if t.ctx != nil {
		return nil
	}
	attached, detach := chromedp.NewContext(c.ctx, chromedp.WithTargetID(t.id))
	defer context.AfterFunc(ctx, detach)()
	if err := chromedp.Do(attached); err != nil {
		return err
	}
	t.ctx = attached
	return chromedp.Listen(attached, func(event any) {
		if _, ok := event.(*page.EventJavascriptDialogOpening); ok {
			go chromedp.Do(attached, send("Page.handleJavaScriptDialog", map[string]bool{"accept": true}, nil)) //nolint:errcheck // the step that waits on it fails
		}
	})
}

func (t *tab) do(ctx context.Context, steps ...step) error {
	inTab, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return chromedp.Do(inTab, steps...)
}

// unstick ends a script that never yields, which would keep the tab from leaving its page.
func (t *tab) unstick(ctx context.Context) {
	briefly := func(s step) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return t.do(ctx, s)
	}
	if briefly(chromedp.Evaluate[chromedp.Void]("void 0")) != nil {
		_ = briefly(send("Runtime.terminateExecution", nil, nil)) // if it is still stuck, the next step says so
	}
}

func send(method string, params, result any) step {
	return chromedp.Func(func(ctx context.Context, t *chromedp.Target) error { return t.Call(ctx, method, params, result) })
}

func node(ref int64) map[string]int64 { return map[string]int64{"backendNodeId": ref} }

func click(ref int64) step {
	var found struct {
		Quads [][8]float64 `json:"quads"`
	}
	return chromedp.Steps(
		send("DOM.scrollIntoViewIfNeeded", node(ref), nil),
		send("DOM.getContentQuads", node(ref), &found),
		func(ctx context.Context, t *chromedp.Target) (chromedp.Void, error) {
			if len(found.Quads) == 0 {
				return chromedp.Void{}, errors.New("that element is not visible")
			}
			corners := found.Quads[0]
			return chromedp.MouseClickXY((corners[0]+corners[4])/2, (corners[1]+corners[5])/2)(ctx, t)
		})
}

func replaceText(ref int64, text string) step {
	return chromedp.Steps(
		send("DOM.focus", node(ref), nil),
		chromedp.Evaluate[chromedp.Void](`void (document.execCommand("selectAll") && document.execCommand("delete"))`),
		chromedp.KeyEvent(text))
}

// settle gives a page a moment to react, and waits for any load that it begins.
func settle(ctx context.Context, t *chromedp.Target) (chromedp.Void, error) {
	for {
		if _, err := chromedp.Sleep(150*time.Millisecond)(ctx, t); err != nil {
			return chromedp.Void{}, err
		}
		if state, _ := chromedp.Evaluate[string]("document.readyState")(ctx, t); state == "complete" { // it fails between two documents
			return chromedp.Void{}, nil
		}
	}
}

// picture returns a JPEG.
func (t *tab) picture(ctx context.Context, quality int) ([]byte, error) {
	var shot struct {
		Data []byte `json:"data"`
	}
	format := struct {
		Format  string `json:"format"`
		Quality int    `json:"quality"`
	}{"jpeg", quality}
	err := t.do(ctx, send("Page.bringToFront", nil, nil), send("Page.captureScreenshot", format, &shot))
	return shot.Data, err
}

// An element is a node of the accessibility tree.
type element struct {
	ID         string   `json:"nodeId"`
	Ref        int64    `json:"backendDOMNodeId"`
	Children   []string `json:"childIds"`
	Ignored    bool     `json:"ignored"`
	Role       value    `json:"role"`
	Name       value    `json:"name"`
	Value      value    `json:"value"`
	Properties []struct {
		Name  string `json:"name"`
		Value value  `json:"value"`
	} `json:"properties"`
}

type value struct {
	Value any `json:"value"`
}

func (v value) String() string {
	if v.Value == nil {
		return ""
	}
	return fmt.Sprint(v.Value)
}

// snapshot describes the page as a screen reader would, an element to a line.
func (t *tab) snapshot(ctx context.Context) (string, error) {
	var tree struct {
		Nodes []element `json:"nodes"`
	}
	if err := t.do(ctx, send("Accessibility.getFullAXTree", nil, &tree)); err != nil || len(tree.Nodes) == 0 {
		return "", err
	}
	byID := map[string]element{}
	for _, e := range tree.Nodes {
		byID[e.ID] = e
	}
	var text strings.Builder
	var describe func(e element, said string)
	describe = func(e element, said string) {
		if line := e.line(said); line != "" {
			text.WriteString(line + "\n")
			said = e.Name.String() + "\n" + e.Value.String()
		}
		for _, child := range e.Children {
			describe(byID[child], said)
		}
	}
	describe(tree.Nodes[0], "")
	return text.String(), nil
}

// line is empty for an element that adds nothing to what its parent has said.
func (e element) line(said string) string {
	role, name := e.Role.String(), e.Name.String()
	var states strings.Builder
	focusable := false
	for _, p := range e.Properties {
		focusable = focusable || p.Name == "focusable"
		if (p.Name == "checked" || p.Name == "disabled" || p.Name == "selected") && p.Value.String() == "true" {
			states.WriteString(" " + p.Name)
		}
	}
	switch {
	case e.Ignored || role == "InlineTextBox" || name == "" && !focusable:
		return ""
	case role == "StaticText" && strings.Contains("\n"+said+"\n", "\n"+name+"\n"):
		return ""
	case e.Value.String() != "":
		fmt.Fprintf(&states, " = %q", e.Value)
	}
	return fmt.Sprintf("[%d] %s %q%s", e.Ref, strings.Replace(role, "StaticText", "text", 1), name, &states)
}
