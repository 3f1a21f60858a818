package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// An Account is the user's AWS settings.
type Account struct{ settings aws.Config }

// LoadAccount reads the environment and the shared files. Credentials are looked for at the first request.
func LoadAccount() (Account, error) {
	settings, err := config.LoadDefaultConfig(context.Background())
	settings.Region = cmp.Or(settings.Region, "us-east-1")
	return Account{settings}, err
}

// URL is the address of Bedrock in the account's region.
func (a Account) URL() string {
	return "https://bedrock-runtime." + a.settings.Region + ".amazonaws.com"
}

// Sign is a [wire.Authorize].
func (a Account) Sign(req *http.Request, body []byte, _ string) (string, error) {
	c, err := a.settings.Credentials.Retrieve(req.Context())
	if err != nil {
		// Not wrapped: a machine outside AWS fails to dial the instance's service, and waiting would not help.
		return "", fmt.Errorf("no AWS credentials were found: %s", err.Error())
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	return c.SessionToken, v4.NewSigner().SignHTTP(req.Context(), c, req, digest, "bedrock", a.settings.Region, time.Now())
}

var _ wire.Authorize = Account{}.Sign
