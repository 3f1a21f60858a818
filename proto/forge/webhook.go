package forge

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"

	"github.com/axcrew/axcrew/proto"
)

// MaxWebhookBytes is the most that GitHub sends.
const MaxWebhookBytes = 25 << 20

// VerifyWebhook reports whether a request comes from a forge that knows a secret.
// It keeps nothing of the body: what has happened is read from the API.
func VerifyWebhook(kind proto.ForgeKind, secret string, header http.Header, body io.Reader) bool {
	if kind == proto.GitLab {
		return hmac.Equal([]byte(header.Get("X-Gitlab-Token")), []byte(secret))
	}
	mac := hmac.New(sha256.New, []byte(secret))
	_, err := io.Copy(mac, io.LimitReader(body, MaxWebhookBytes))
	wanted := "sha256=" + hex.EncodeToString(mac.Sum(nil))
	return err == nil && hmac.Equal([]byte(header.Get("X-Hub-Signature-256")), []byte(wanted)) // Gitea sends that too
}
