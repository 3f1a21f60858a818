package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto/lazy"
)

func refusal(res *http.Response) *model.Error {
	defer res.Body.Close()
	const most = 4096
	text, _ := io.ReadAll(io.LimitReader(res.Body, most))
	if len(text) == most { // The last word may be half a key, which could not be masked.
		text = text[:bytes.LastIndexAny(text, " \t\n\"")+1]
	}
	message := errorText(text)
	if strings.HasPrefix(message, "<") && isPage(res) {
		message = "a web page, as from a proxy or a firewall on the way"
		if title := pageTitle().FindSubmatch(text); title != nil {
			message += ": " + errorText(title[1])
		}
	}
	return model.Classify(res.StatusCode, res.Header, string(text), cmp.Or(res.Header.Get("Location"), message))
}

var pageTitle = lazy.Regexp(`(?i)<title>([^<]+)`)

func isPage(res *http.Response) bool {
	return strings.HasPrefix(res.Header.Get("Content-Type"), "text/html")
}

func unreached(whom string, err error) *model.Error {
	e := Broken("cannot reach %s: %v", whom, err)
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		e.Failure = model.Unreachable
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.Failure = model.Refused
	}
	return e
}

// unauthorized tells a token that could not be renewed for want of a network from one that was refused.
func unauthorized(err error) error {
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return unreached("the service that renews the model's token", err)
	}
	return &model.Error{Message: err.Error()}
}

// hide takes the secret out of an error, since some services repeat it.
func hide(err error, secret string) error {
	if e, ok := errors.AsType[*model.Error](err); ok && len(secret) > 4 {
		e.Message = strings.ReplaceAll(e.Message, secret, "***")
	}
	return err
}

// errorText finds the message in an error's body, whose shape differs between services.
func errorText(body []byte) string {
	var e struct {
		Message       string
		Error, Detail json.RawMessage
		// Metadata is OpenRouter's, whose own message says only that the model's host failed.
		Metadata struct{ Raw string }
	}
	_ = json.Unmarshal(bytes.Trim(body, "[] \n"), &e) // Google's is a list of one. Any other body is its own message.
	switch {
	case e.Metadata.Raw != "":
		return e.Message + ": " + errorText([]byte(e.Metadata.Raw))
	case e.Message != "":
		return e.Message
	case e.Error != nil:
		return errorText(e.Error)
	case e.Detail != nil:
		return errorText(e.Detail)
	}
	return strings.Trim(strings.Join(strings.Fields(string(body)), " "), `"`)
}

// Broken returns a failure that may pass.
func Broken(format string, args ...any) *model.Error {
	return &model.Error{Failure: model.Transient, Message: fmt.Sprintf(format, args...)}
}

// Failed is the error for a failure that the stream itself reports, as text or as JSON.
func Failed(report string) *model.Error {
	return model.Classify(0, nil, report, "the model failed in mid-reply: "+errorText([]byte(report)))
}
