// Package chat speaks Chat Completions, as OpenAI and its many imitators serve it.
package chat

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

// A local model can take minutes over a long prompt before its first byte.
const defaultIdle = 5 * time.Minute

// Provider is one model at one service.
type Provider struct {
	BaseURL string
	// Key may be empty.
	Key   string
	Model string
	// Idle is how long the service may stay silent. Zero means five minutes.
	Idle time.Duration
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	body, err := p.encode(req)
	if err != nil {
		return model.Reply{}, err
	}
	idle := cmp.Or(p.Idle, defaultIdle)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(idle, func() { cancel(broken("the model's service was silent for %s", idle)) })
	defer watchdog.Stop()

	res, err := p.post(ctx, body)
	if err != nil {
		return model.Reply{}, cmp.Or(context.Cause(ctx), err)
	}
	defer res.Body.Close()
	if kind := res.Header.Get("Content-Type"); strings.HasPrefix(kind, "text/html") {
		return model.Reply{}, &model.Error{Message: p.BaseURL + " answered with a web page, not a stream; a base URL usually ends in /v1"}
	}
	res.Body = watchedBody{res.Body, watchdog, idle}
	reply, err := assemble(ssestream.NewDecoder(res), stream)
	if err != nil {
		return model.Reply{}, cmp.Or(context.Cause(ctx), err)
	}
	// Reading to the end lets the connection be used again.
	watchdog.Reset(50 * time.Millisecond)
	_, _ = io.Copy(io.Discard, res.Body.(watchedBody).ReadCloser)
	return reply, nil
}

func (p Provider) post(ctx context.Context, body []byte) (*http.Response, error) {
	// Not openai.NewClient, which would send OPENAI_API_KEY to whichever service this is.
	client := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(p.BaseURL), option.WithAPIKey(p.Key), option.WithMaxRetries(0), option.WithHeader("User-Agent", "ax"),
	}}
	var res *http.Response
	err := client.Post(ctx, "chat/completions", body, &res)
	if res != nil && res.StatusCode >= http.StatusBadRequest {
		text, _ := io.ReadAll(io.LimitReader(res.Body, 4096))
		message := errorText(text)
		if p.Key != "" {
			message = strings.ReplaceAll(message, p.Key, "***")
		}
		return nil, model.HTTPError(res.StatusCode, res.Header, message)
	}
	if err == nil {
		return res, nil
	}
	e := broken("cannot reach the model: %v", err)
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		e.Failure = model.Unreachable
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.Failure = model.Refused
	}
	return nil, e
}

// errorText finds the message in an error's body, whose shape differs between services.
func errorText(body []byte) string {
	var e struct {
		Message string
		Error   json.RawMessage
	}
	if json.Unmarshal(body, &e) == nil {
		if e.Message != "" {
			return e.Message
		}
		if e.Error != nil {
			return errorText(e.Error)
		}
	}
	return strings.Trim(strings.Join(strings.Fields(string(body)), " "), `"`)
}

func broken(format string, args ...any) *model.Error {
	return &model.Error{Failure: model.Transient, Message: fmt.Sprintf(format, args...)}
}

// watchedBody counts any byte as a sign of life, a keep-alive comment too.
type watchedBody struct {
	io.ReadCloser
	watchdog *time.Timer
	idle     time.Duration
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.idle)
	defer b.watchdog.Stop()
	return b.ReadCloser.Read(p)
}
