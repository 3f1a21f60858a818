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
)

func refusal(res *http.Response) error {
	defer res.Body.Close()
	const most = 4096
	text, _ := io.ReadAll(io.LimitReader(res.Body, most))
	if len(text) == most { // The last word may be half a key, which could not be masked.
		text = text[:bytes.LastIndexAny(text, " \t\n\"")+1]
	}
	return model.HTTPError(res.StatusCode, res.Header, cmp.Or(res.Header.Get("Location"), ErrorText(text)))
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

// ErrorText finds the message in an error's body, whose shape differs between services.
func ErrorText(body []byte) string {
	var e struct {
		Message string
		Error   json.RawMessage
	}
	if json.Unmarshal(body, &e) == nil {
		if e.Message != "" {
			return e.Message
		}
		if e.Error != nil {
			return ErrorText(e.Error)
		}
	}
	return strings.Trim(strings.Join(strings.Fields(string(body)), " "), `"`)
}

// Broken returns a failure that may pass.
func Broken(format string, args ...any) *model.Error {
	return &model.Error{Failure: model.Transient, Message: fmt.Sprintf(format, args...)}
}

// Failed is the error for a failure that the stream itself reports.
func Failed(message string) *model.Error {
	e := Broken("the model failed in mid-reply: %s", message)
	if model.Overflowed(message) {
		e.Failure = model.Overflow
	}
	return e
}
