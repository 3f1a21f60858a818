package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const (
	maxPage      = 5 << 20
	maxRedirects = 5
)

var errPrivate = errors.New("refused: the address is not public")

func (w web) fetch(ctx context.Context, env tool.Env, u *url.URL) (string, error) {
	approved, _ := Need(u)
	client := http.Client{Transport: w, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		n, err := Need(next.URL)
		switch {
		case len(via) > maxRedirects:
			return errors.New("too many redirects")
		case err == nil && n.Subject != approved.Subject && !env.Allowed(n):
			return errors.New("the page redirects to this address, which needs permission of its own; fetch it if you want it")
		}
		return err
	}}
	res, body, err := get(ctx, &client, u, http.Header{"Accept": {"text/markdown, text/html;q=0.9, */*;q=0.5"}})
	if err != nil {
		return "", err
	}
	kind := cmp.Or(res.Header.Get("Content-Type"), http.DetectContentType(body))
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(http.DetectContentType(body), "text/") {
		return "", fmt.Errorf("the page is %s, not text", kind)
	}
	if strings.Contains(kind, "html") || strings.Contains(kind, "charset") {
		encoding, _, _ := charset.DetermineEncoding(body, kind)
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", err
		}
	}
	if strings.Contains(kind, "html") {
		c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
		body, err = c.ConvertReader(bytes.NewReader(body), converter.WithDomain(res.Request.URL.String()), converter.WithContext(ctx))
	}
	return string(body), err
}

func get(ctx context.Context, client *http.Client, u *url.URL, header http.Header) (*http.Response, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	req.Header = header
	req.Header.Set("User-Agent", "ax")
	res, err := client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer res.Body.Close()
	if res.StatusCode >= http.StatusMultipleChoices {
		return nil, nil, fmt.Errorf("%s answered %s", res.Request.URL.Host, res.Status)
	}
	body, err := io.ReadAll(io.LimitReader(res.Body, maxPage+1))
	if len(body) > maxPage {
		return nil, nil, fmt.Errorf("the page is over %d MiB", maxPage>>20)
	}
	return res, body, err
}

// RoundTrip makes one request, to a public address only. The address is checked
// as it is dialled, so that a name cannot change its meaning in between.
func (w web) RoundTrip(req *http.Request) (*http.Response, error) {
	n, err := Need(req.URL)
	if err != nil {
		return nil, err
	}
	host, digits, _ := net.SplitHostPort(n.Subject)
	port, _ := strconv.Atoi(digits)
	if w.reach != nil {
		if err := w.reach(host, port); err != nil {
			return nil, err
		}
	}
	proxy, err := http.ProxyFromEnvironment(req)
	if err != nil {
		return nil, errors.New("the proxy setting is not valid") // The error may quote its password.
	}
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if a, err := netip.ParseAddrPort(address); err != nil || !w.public(a) {
			return errPrivate
		}
		return nil
	}}
	if proxy != nil {
		// The proxy dials, and may be alone in being able to resolve the name.
		dialer.Control = nil
		addresses, _ := net.DefaultResolver.LookupNetIP(req.Context(), "ip", host)
		for _, a := range addresses {
			if !w.public(netip.AddrPortFrom(a, uint16(port))) {
				return nil, errPrivate
			}
		}
	}
	transport := http.Transport{Proxy: http.ProxyURL(proxy), DialContext: dialer.DialContext, DisableKeepAlives: true}
	return transport.RoundTrip(req)
}
