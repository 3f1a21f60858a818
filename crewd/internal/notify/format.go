package notify

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// minKeyBytes is the least that Standard Webhooks allows.
const minKeyBytes = 24

// Check refuses a notifier that cannot work, or whose messages would travel in
// the clear, and fills in the defaults. Its errors repeat neither URL nor secret.
func Check(spec proto.NotifierSpec) (proto.NotifierSpec, error) {
	u, err := url.Parse(spec.URL)
	encoded, prefixed := strings.CutPrefix(spec.Secret, "whsec_")
	key, keyErr := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil || pairing.CheckURL(u.Scheme+"://"+u.Host) != nil:
		return spec, proto.Errorf(proto.CodeInvalid, "a notifier's URL starts with https://, or with http:// if it is on the gateway's machine")
	case spec.Format == proto.FormatWebhook && (!prefixed || keyErr != nil || len(key) < minKeyBytes):
		return spec, proto.Errorf(proto.CodeInvalid, "a webhook's secret is whsec_ and then at least %d bytes in base64", minKeyBytes)
	case spec.Format == proto.FormatSlack && spec.Secret != "":
		return spec, proto.Errorf(proto.CodeInvalid, "Slack takes no secret besides its URL")
	case strings.ContainsFunc(spec.Secret, func(r rune) bool { return r <= ' ' || r > '~' }):
		return spec, proto.Errorf(proto.CodeInvalid, "a secret is one word of ASCII")
	}
	if len(spec.On) == 0 {
		spec.On = kinds
	}
	return spec, nil
}

// message is what a notifier is told, and a webhook's data. Of its text, only Title and URL are not a user's.
type message struct {
	Title     string          `json:"title"`
	Text      string          `json:"text"`
	URL       string          `json:"url"`
	Seq       uint64          `json:"seq"`
	Workflow  string          `json:"workflow"`
	Run       proto.RunID     `json:"run_id"`
	Task      string          `json:"task_id,omitempty"`
	RequestID proto.RequestID `json:"request_id,omitempty"`
}

func request(ctx context.Context, to proto.NotifierSpec, e events.Event, m message) (*http.Request, error) {
	var body []byte
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"AXCrew/" + proto.Release()}}
	switch to.Format {
	case proto.FormatSlack:
		body = slackBody(m)
	case proto.FormatNtfy:
		body = []byte(m.Text)
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Title", m.Title)
		header.Set("Click", m.URL)
		if to.Secret != "" {
			header.Set("Authorization", "Bearer "+to.Secret)
		}
	case proto.FormatWebhook:
		body, _ = json.Marshal(struct {
			Type      events.Kind `json:"type"`
			Timestamp time.Time   `json:"timestamp"`
			Data      message     `json:"data"`
		}{e.Kind(), e.Time, m})
		if err := sign(header, to.Secret, e.ID(), body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err == nil {
		req.Header = header
	}
	return req, err
}

func sign(header http.Header, secret, id string, body []byte) error {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	header.Set("Webhook-Signature", signature)
	return err
}

// slackBody keeps users' text in a plain_text block, where Slack finds no mentions, links or markup.
func slackBody(m message) []byte {
	type text struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	type block struct {
		Type string `json:"type"`
		Text text   `json:"text"`
	}
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Text)
	body, _ := json.Marshal(struct {
		Text   string  `json:"text"`
		Blocks []block `json:"blocks"`
	}{m.Title, []block{{"section", text{"mrkdwn", "*<" + m.URL + "|" + m.Title + ">*"}}, {"section", text{"plain_text", escaped}}}})
	return body
}
