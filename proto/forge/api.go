package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/proto"
)

const (
	requestTimeout = time.Minute
	maxAnswerBytes = 64 << 20
	// maxPages bounds a list.
	maxPages = 200
	// maxCachedBytes bounds the answers that are kept, so that a request for the same costs nothing of a rate limit.
	maxCachedBytes = 8 << 20
)

// api is what the three have in common: JSON over HTTP, lists in pages, and rate limits.
type api struct {
	base string
	// repo is the repository's path below that.
	repo string
	// pageSize is asked for with the parameter pageParam.
	pageSize  int
	pageParam string
	client    *http.Client
	// authorization returns that header.
	authorization func(context.Context) (string, error)

	mu     sync.Mutex
	now    time.Time
	cached map[string]answer
	bytes  int
	// limited is the last refusal by a rate limit, which stands for all requests until its time.
	limited *Error
}

type answer struct {
	header http.Header
	body   []byte
}

func newAPI(project proto.Project, login Login, transport http.RoundTripper) (*api, error) {
	u, err := url.Parse(project.URL)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(login.Secret, func(r rune) bool { return r < ' ' }) && login.App == "" {
		return nil, errors.New("a forge's token is one line")
	}
	a := &api{pageSize: 100, pageParam: "per_page", client: &http.Client{Transport: transport, CheckRedirect: stayOnSite}, cached: map[string]answer{}}
	site, path, header := u.Scheme+"://"+u.Host, strings.Trim(u.EscapedPath(), "/"), "Bearer "+login.Secret
	_, password, hasUser := strings.Cut(login.Secret, ":")
	if hasUser {
		header = "Bearer " + password
	}
	switch {
	case project.Forge == proto.GitLab:
		a.base, a.repo = site+"/api/v4/", "projects/"+strings.ReplaceAll(path, "/", "%2F")
	case project.Forge == proto.Gitea: // It may be served below a path.
		parts := strings.Split("/"+path, "/")
		a.base, a.repo = site+strings.Join(parts[:len(parts)-2], "/")+"/api/v1/", "repos/"+strings.Join(parts[len(parts)-2:], "/")
		a.pageSize, a.pageParam = 50, "limit"
		if hasUser {
			header = "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Secret))
		}
	case u.Host == "github.com" || strings.HasSuffix(u.Host, ".ghe.com"):
		a.base, a.repo = "https://api."+u.Host+"/", "repos/"+path
	default:
		a.base, a.repo = site+"/api/v3/", "repos/"+path
	}
	a.authorization = func(context.Context) (string, error) { return header, nil }
	return a, nil
}

// stayOnSite follows a renamed repository, but takes no login elsewhere, and turns no write into a read.
func stayOnSite(req *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > 3 || req.Method != first.Method || req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// at returns a path below the repository.
func (a *api) at(format string, args ...any) string {
	return a.repo + "/" + fmt.Sprintf(format, args...)
}

func (a *api) Now() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.now
}

// send makes one request. Its path is relative to the API's root.
func (a *api) send(ctx context.Context, method, path string, in any) (answer, error) {
	a.mu.Lock()
	limited, earlier := a.limited, a.cached[path]
	a.mu.Unlock()
	if limited != nil && time.Now().Before(limited.RetryAt) {
		return answer{}, limited
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := a.request(ctx, method, path, in)
	if err != nil {
		return answer{}, err
	}
	if tag := earlier.header.Get("ETag"); tag != "" && method == http.MethodGet {
		req.Header.Set("If-None-Match", tag)
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return answer{}, fmt.Errorf("the forge cannot be reached: %w", errors.Unwrap(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil {
		return answer{}, fmt.Errorf("the forge's answer was cut off: %w", err)
	}
	return a.take(path, resp, body, earlier)
}

func (a *api) request(ctx context.Context, method, path string, in any) (*http.Request, error) {
	authorization, err := a.authorization(ctx)
	var body []byte
	if err == nil && in != nil {
		body, err = json.Marshal(in)
	}
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, a.base+path, bytes.NewReader(body))
	if err == nil {
		req.Header = http.Header{
			"Authorization": {authorization}, "Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"AXCrew/" + proto.Release()},
		}
	}
	return req, err
}

// take notes what a response says of the clock, the rate limit and caching, and returns the answer that it stands for.
func (a *api) take(path string, resp *http.Response, body []byte, earlier answer) (answer, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	date, _ := http.ParseTime(resp.Header.Get("Date"))
	a.now = cmp.Or(date, time.Now())
	switch got := (answer{resp.Header, body}); {
	case resp.StatusCode == http.StatusNotModified:
		return earlier, nil
	case resp.StatusCode >= http.StatusMultipleChoices:
		refusal := refusalOf(resp, body, a.now)
		if !refusal.RetryAt.IsZero() {
			a.limited = refusal
		}
		return got, refusal
	case resp.Request.Method == http.MethodGet && resp.Header.Get("ETag") != "" && len(body) < maxCachedBytes:
		if a.bytes += len(body); a.bytes > maxCachedBytes {
			a.cached, a.bytes = map[string]answer{}, len(body)
		}
		a.cached[path] = got
		return got, nil
	default:
		return got, nil
	}
}

func (a *api) write(ctx context.Context, method, path string, in any) error {
	_, err := a.send(ctx, method, path, in)
	return err
}

func decode[T any](got answer, err error) (value T, _ error) {
	if err == nil && json.Unmarshal(got.body, &value) != nil {
		err = errors.New("the answer is not what this kind of forge gives. Check its address, and its kind")
	}
	return value, err
}

func get[T any](ctx context.Context, a *api, path string) (T, error) {
	return decode[T](a.send(ctx, http.MethodGet, path, nil))
}

// errTooLong ends a list that goes on past maxPages.
var errTooLong = &Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("a list has more than %d pages", maxPages)}

// each yields the items of a list, and asks for a page only when it is needed. An error is the last thing yielded.
func each[T any](ctx context.Context, a *api, path string, query ...string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var (
			none     T
			previous []byte
			count    int
		)
		values := url.Values{a.pageParam: {strconv.Itoa(a.pageSize)}}
		for i := 0; i < len(query); i += 2 {
			values.Set(query[i], query[i+1])
		}
		for page := 1; page <= maxPages; page++ {
			values.Set("page", strconv.Itoa(page))
			got, err := a.send(ctx, http.MethodGet, path+"?"+values.Encode(), nil)
			items, err := decode[[]T](got, err)
			if err != nil {
				yield(none, err)
				return
			}
			if bytes.Equal(got.body, previous) { // some of Gitea's lists come whole, whatever the page
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if previous, count = got.body, count+len(items); len(items) == 0 || !a.goesOn(got.header, len(items), count) {
				return
			}
		}
		yield(none, errTooLong)
	}
}

// goesOn reports whether a list may have another page. Not all of Gitea's have links.
func (a *api) goesOn(header http.Header, onPage, soFar int) bool {
	if links := header.Get("Link"); links != "" {
		return strings.Contains(links, `rel="next"`)
	}
	total, _ := strconv.Atoi(header.Get("X-Total-Count"))
	return onPage == a.pageSize || total > soFar
}

// collect converts a list, leaving out the items for which convert reports false.
func collect[T, U any](items iter.Seq2[T, error], convert func(T) (U, bool)) ([]U, error) {
	var all []U
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if converted, wanted := convert(item); wanted {
			all = append(all, converted)
		}
	}
	return all, nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
