package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// A model can think for minutes before its first byte.
const defaultIdle = 5 * time.Minute

// Call lets use make one request with client, and says why it failed in the
// same terms whichever SDK made it. The client alone holds the credentials,
// follows no redirect, and gives up on a service that is silent. It is for the
// caller to know whether the reply was finished when the stream ended.
func (s Service) Call(ctx context.Context, framing Framing, use func(ctx context.Context, client *http.Client) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &call{Service: s, framing: framing, fail: fail}
	c.Idle = cmp.Or(s.Idle, defaultIdle)
	c.watchdog = time.AfterFunc(c.Idle, func() { fail(Broken("the model's service was silent for %s", c.Idle)) })
	defer c.watchdog.Stop()

	err := use(ctx, &http.Client{Transport: c})
	if _, ours := errors.AsType[*model.Error](err); err != nil && !ours && c.body == nil {
		err = &model.Error{Message: "the request could not be made: " + err.Error()}
	} else if err != nil && !ours {
		err = Broken("the model's stream failed, or is malformed: %v", err)
	}
	err = hide(cmp.Or(context.Cause(ctx), err), c.secret)
	if c.body != nil {
		defer c.body.Close()
		if err == nil { // Reading to the end lets the connection be used again.
			c.watchdog.Reset(50 * time.Millisecond)
			_, _ = io.Copy(io.Discard, c.body)
		}
	}
	return err
}

// A call is the transport of one request. It reports a failure as its context's cause, which no SDK can reword.
type call struct {
	Service
	framing  Framing
	fail     context.CancelCauseFunc
	watchdog *time.Timer
	secret   string
	// body is that of a success.
	body io.ReadCloser
}

func (c *call) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := c.send(req)
	if err == nil {
		if c.body = res.Body; isPage(res) {
			err = &model.Error{Message: cmp.Or(c.BaseURL, req.URL.Host) + " answered with a web page, not a stream; a base URL usually ends in /v1"}
		}
	}
	if err != nil {
		c.fail(err)
		return nil, err
	}
	res.Body = io.NopCloser(c.framing(&watchedBody{call: c}, c.fail))
	return res, nil
}

func (c *call) send(original *http.Request) (res *http.Response, err error) {
	var body []byte
	if original.Body != nil {
		defer original.Body.Close()
		if body, err = io.ReadAll(original.Body); err != nil {
			return nil, err
		}
	}
	var refused *model.Error
	for rejected := ""; ; rejected = c.secret {
		req := c.prepare(original, body)
		if c.Authorize != nil {
			secret, err := c.Authorize(req, rejected)
			if err != nil {
				return nil, unauthorized(err)
			}
			c.secret = secret
		}
		if rejected != "" && c.secret == rejected {
			return nil, refused
		}
		if res, err = http.DefaultTransport.RoundTrip(req); err != nil {
			return nil, unreached("the model at "+req.URL.Host, err)
		} else if res.StatusCode < http.StatusMultipleChoices {
			return res, nil
		}
		refused = refusal(res)
		if req.Method == http.MethodPost { // any other only asks about the service
			refused.Model = c.Model
		}
		if res.StatusCode != http.StatusUnauthorized || rejected != "" || c.secret == "" {
			return nil, refused
		}
	}
}

// prepare takes out what an SDK says of itself and of this machine, and any key that it has.
func (c *call) prepare(original *http.Request, body []byte) *http.Request {
	req := original.Clone(original.Context())
	if req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }; len(body) > 0 {
		req.Body, _ = req.GetBody()
	}
	req.URL.RawQuery = strings.Trim(c.Query+"&"+req.URL.RawQuery, "&")
	for name := range req.Header {
		if strings.HasPrefix(name, "X-Stainless-") || strings.HasPrefix(name, "X-Goog-Api-") {
			delete(req.Header, name)
		}
	}
	maps.Copy(req.Header, c.Header)
	req.Header.Set("User-Agent", "ax")
	return req
}
