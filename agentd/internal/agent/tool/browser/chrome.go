package browser

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/chromedp/chromedp"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// launch speaks to Chrome on stdin and stdout, so there is no port that a command could take it over by.
// Chrome's own sandbox cannot be made inside ours. The proxy is a dead end for what Chrome fetches unasked.
const launch = `profile=$(mktemp -d) || exit
trap 'rm -rf "$profile"' EXIT
trap exit TERM
[ "$HOME" = /home/sandbox ] && set -- --no-sandbox
"$0" "$@" --headless --remote-debugging-pipe --user-data-dir="$profile" --proxy-server=127.0.0.1:9 --window-size=1280,900 \
	--no-first-run --disable-background-networking --disable-features=AutofillServerCommunication \
	--disable-gpu --password-store=basic about:blank 3<&0 4>&1 </dev/null >"$profile/log" 2>&1 ||
	tail -n 3 "$profile/log" >&2`

// Program returns the name of the user's Chrome or Chromium, or "".
func Program() string {
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	return ""
}

// A chrome is a browser process in a sandbox. It is its own [chromedp.Allocator].
type chrome struct {
	box     sandbox.Sandbox
	program string
	running sync.WaitGroup
	// complaint may be read once running is done.
	complaint bytes.Buffer

	ctx  context.Context
	stop context.CancelFunc
	// profile holds the agent's tabs, whose way out is the sandbox's proxy.
	profile profile
}

type profile struct {
	ID string `json:"browserContextId"`
}

func start(ctx context.Context, box sandbox.Sandbox, program string) (*chrome, error) {
	var proxy strings.Builder
	if _, err := box.Run(ctx, sandbox.Command{Argv: []string{"sh", "-c", `printf %s "$HTTPS_PROXY"`}, Stdout: &proxy}); err != nil {
		return nil, err
	}
	c := &chrome{box: box, program: program}
	allocator, stop := chromedp.NewAllocatorContext(context.WithoutCancel(ctx), c)
	quiet := func(string, ...any) {}
	c.ctx, _ = chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet)) // it ends with allocator
	c.stop = stop
	defer context.AfterFunc(ctx, stop)()
	err := chromedp.Do(c.ctx)
	if err == nil {
		err = c.call(ctx, "Target.createBrowserContext", map[string]string{
			"proxyServer": cmp.Or(proxy.String(), "direct://"), "proxyBypassList": "<-loopback>,localhost",
		}, &c.profile)
	}
	if err != nil {
		stop()
		c.Wait()
		return nil, fmt.Errorf("%s did not start: %w\n%s", program, err, c.complaint.String())
	}
	return c, nil
}

func (c *chrome) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	context.AfterFunc(ctx, func() { _, _ = requests.Close(), replies.Close() })
	c.running.Go(func() {
		if _, err := c.box.Run(ctx, sandbox.Command{Argv: []string{"sh", "-c", launch, c.program}, Stdin: stdin, Stdout: stdout, Stderr: &c.complaint}); err != nil {
			c.complaint.WriteString(err.Error())
		}
		_, _ = stdin.Close(), stdout.Close()
		go c.stop() // it waits for this goroutine
	})
	return chromedp.NewBrowserTransport(ctx, chromedp.NewPipeConn(replies, requests), options...)
}

func (c *chrome) Wait() { c.running.Wait() }

func (c *chrome) call(ctx context.Context, method string, params, result any) error {
	return chromedp.FromContext(c.ctx).Browser.Call(ctx, method, params, result)
}
