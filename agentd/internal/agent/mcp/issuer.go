package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/axcrew/axcrew/proto/lazy"
)

// wellKnown is what turns an issuer's address into that of its metadata.
var wellKnown = lazy.Regexp(`/\.well-known/(oauth-authorization-server|openid-configuration)`)

// An issuerAlias lets an authorization server's metadata name an issuer other than itself, which RFC 8414 forbids, if the
// user has named that issuer too. The SDK has no setting for it, so it is shown the issuer that it expects.
type issuerAlias struct {
	http.RoundTripper
	accepted string
	// asked is set once it has taken the place of the accepted issuer. refused is any other that the metadata has named.
	asked, refused string
}

func (a *issuerAlias) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := a.RoundTripper.RoundTrip(req)
	if err != nil || res.StatusCode != http.StatusOK || !wellKnown().MatchString(req.URL.Path) {
		return res, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxMessage))
	if err != nil {
		return nil, err
	}
	var (
		fields map[string]json.RawMessage
		named  string
	)
	asked := wellKnown().ReplaceAllString(req.URL.String(), "")
	switch {
	case json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["issuer"], &named) != nil || sameIssuer(named, asked):
	case a.accepted != "" && sameIssuer(named, a.accepted):
		a.asked = asked
		fields["issuer"], _ = json.Marshal(asked)
		body, _ = json.Marshal(fields)
	default:
		a.refused = named
	}
	changed := *res
	changed.Body, changed.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return &changed, nil
}

// translate does the same for the issuer that comes back with a sign-in's code.
func (a *issuerAlias) translate(issuer string) string {
	if a.asked != "" && sameIssuer(issuer, a.accepted) {
		return a.asked
	}
	return issuer
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
