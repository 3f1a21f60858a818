package pairing

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// RedeemPath is where a gateway takes a [proto.Redemption].
const RedeemPath = "/api/pairing/redeem"

const maxReplyBytes = 1 << 20

// HTTPClient returns a client that accepts a certificate with the pin, or a publicly trusted one for the host.
// It follows no redirect, since one could carry a secret to another server.
func HTTPClient(pin CertificatePin) *http.Client {
	return clientOn(&transport{pin: pin, proxy: http.ProxyFromEnvironment})
}

func clientOn(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Redeem uses up an invitation. It fills in r.Secret, which it sends only once
// the server has proved to be the gateway. A refusal is a [*proto.Error].
func Redeem(ctx context.Context, code Code, r proto.Redemption) (proto.Admission, error) {
	var admission proto.Admission
	if err := CheckURL(code.URL); err != nil {
		return admission, err
	}
	r.Secret = code.Secret
	body, err := json.Marshal(r)
	if err != nil {
		return admission, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(code.URL, "/")+RedeemPath, bytes.NewReader(body))
	if err != nil {
		return admission, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Close = true
	resp, err := clientOn(NewWatched(code.Pin)).Do(req)
	if err != nil {
		return admission, fmt.Errorf("cannot reach the gateway: %w", err)
	}
	defer resp.Body.Close()
	if err := ErrorFrom(resp); err != nil {
		return admission, err
	}
	err = json.NewDecoder(io.LimitReader(resp.Body, maxReplyBytes)).Decode(&admission)
	if err != nil || admission.Device == nil && admission.Token == nil && admission.Node == nil {
		return proto.Admission{}, fmt.Errorf("%s did not answer as a gateway does. Check the address", code.URL)
	}
	admission.Nodes = resp.Header.Get(NodesHeader)
	return admission, nil
}

// ErrorFrom returns nil for a success, and otherwise a [*proto.Error]: the
// gateway's own, or one that stands for what a proxy or another server said.
func ErrorFrom(resp *http.Response) error {
	if resp.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	e := &proto.Error{}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxReplyBytes)).Decode(e); err == nil && e.Code != "" && e.Message != "" {
		return e
	}
	code := proto.CodeInternal
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		code = proto.CodeRateLimited
	case status == http.StatusRequestEntityTooLarge, status == http.StatusRequestURITooLong, status == http.StatusRequestHeaderFieldsTooLarge:
		code = proto.CodeTooLarge
	case status == http.StatusRequestTimeout, status > http.StatusNotImplemented:
		code = proto.CodeUnavailable
	}
	return proto.Errorf(code, "the server answered %d %s, and not as a gateway does", resp.StatusCode, http.StatusText(resp.StatusCode)).
		WithHint("Check the gateway's address, and any proxy in front of it.")
}
