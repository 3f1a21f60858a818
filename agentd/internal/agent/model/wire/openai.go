package wire

import (
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3/option"
)

// OpenAI returns the options for a service of OpenAI's SDK. Unlike its whole client, one takes nothing from the environment.
func (s Service) OpenAI(client *http.Client) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(s.BaseURL), option.WithHTTPClient(client), option.WithMaxRetries(0)}
}

// Fields returns a JSON object as OpenAI's SDK takes one, with all below its top as it was written.
func Fields(object json.RawMessage) map[string]any {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(object, &raw) // Anything else has no fields.
	fields := make(map[string]any, len(raw))
	for name, value := range raw {
		fields[name] = value
	}
	return fields
}
