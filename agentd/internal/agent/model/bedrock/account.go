package bedrock

import (
	"cmp"
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/smithy-go/logging"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// Provider is one model in one region. Its service needs no BaseURL.
type Provider struct {
	wire.Service
	account aws.Config
}

// Open reads the user's AWS settings from the environment and the shared files.
// Without a key, requests are signed with credentials that are looked for at the first.
func Open(s wire.Service, key string) (Provider, error) {
	account, err := config.LoadDefaultConfig(context.Background())
	if account.Region = cmp.Or(account.Region, "us-east-1"); key != "" {
		account.Credentials, s.Authorize = nil, wire.Key("Authorization", key)
	} else {
		s.Authorize = func(req *http.Request, _ string) (string, error) { return req.Header.Get("X-Amz-Security-Token"), nil }
	}
	return Provider{s, account}, err
}

func (p Provider) client(ctx context.Context, transport *http.Client) (*sdk.Client, error) {
	if p.account.Credentials != nil {
		// A machine outside AWS fails to dial the instance's service, and waiting would not help.
		if _, err := p.account.Credentials.Retrieve(ctx); err != nil {
			return nil, &model.Error{Message: "no AWS credentials were found: " + err.Error()}
		}
	}
	return sdk.NewFromConfig(p.account, func(o *sdk.Options) {
		o.HTTPClient, o.Retryer, o.RetryMaxAttempts, o.Logger = transport, aws.NopRetryer{}, 0, logging.Nop{}
		// It would prefer a key in the environment, which may be another provider's. Ours is the transport's to send.
		if o.AuthSchemePreference = []string{"sigv4"}; o.Credentials == nil {
			o.AuthSchemePreference = []string{"noAuth"}
		}
		if p.BaseURL != "" {
			o.BaseEndpoint = &p.BaseURL
		}
	}), nil
}
