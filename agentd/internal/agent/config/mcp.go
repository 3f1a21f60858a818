package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto/lazy"
)

// An MCPServer has a Command or a URL. Its texts may hold ${NAME} and ${NAME:-default}.
type MCPServer struct {
	// Type is needed only for "sse", the transport that came before Streamable HTTP.
	Type        string            `yaml:"type"        json:"type,omitempty"`
	Description string            `yaml:"description" json:"description,omitempty"`
	Command     string            `yaml:"command"     json:"command,omitempty"`
	Args        []string          `yaml:"args"        json:"args,omitempty"`
	Env         map[string]string `yaml:"env"         json:"env,omitempty"`
	Cwd         string            `yaml:"cwd"         json:"cwd,omitempty"`
	URL         string            `yaml:"url"         json:"url,omitempty"`
	Headers     map[string]string `yaml:"headers"     json:"headers,omitempty"`
	OAuth       OAuthClient       `yaml:"oauth"       json:"oauth,omitzero"`
	Disabled    bool              `yaml:"disabled"    json:"disabled,omitempty"`
	// Crew offers it to crew tasks, though they then act with its sign-in, or can read its arguments and variables.
	Crew bool `yaml:"crew" json:"-"`
}

// An OAuthClient is one that the user registered with a service.
type OAuthClient struct {
	ClientID     string `yaml:"clientId"     json:"clientId,omitempty"`
	ClientSecret string `yaml:"clientSecret" json:"clientSecret,omitempty"`
	// MetadataURL is the address of a client ID metadata document.
	MetadataURL  string `yaml:"metadataURL"  json:"metadataURL,omitempty"`
	CallbackPort int    `yaml:"callbackPort" json:"callbackPort,omitempty"`
	// Issuer is accepted in the metadata of the server's authorization server, besides that server's own address.
	Issuer string `yaml:"issuer" json:"issuer,omitempty"`
}

// Validate refuses a server that could not be reached.
func (s MCPServer) Validate() error {
	scheme, _, _ := strings.Cut(s.URL, "://")
	switch {
	case (s.Command == "") == (s.URL == "") && !s.Disabled:
		return errors.New("an MCP server needs either a command or a url")
	case s.URL != "" && !strings.HasPrefix(s.URL, "${") && !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme):
		return errors.New("an MCP server's url begins with http://, https://, ws:// or wss://")
	}
	return nil
}

// ForCrew reports whether crew tasks may use a server of the user's. A command
// runs in the task's sandbox, where nothing given to it stays secret. A url is
// called as the user, from their network, on an approval that anyone in the crew may give.
func (s MCPServer) ForCrew() bool {
	return !s.Disabled && (s.Crew || (s.URL == "" && len(s.Env)+len(s.Args) == 0 && !strings.Contains(s.Command, "${")))
}

var reference = lazy.Regexp(`\$\{(?:env:)?(\w+|input:[\w.-]+)(:-[^}]*)?\}`)

// variable names the one that a reference stands for. An editor would ask the user for "input:api-key"; here it is API_KEY.
func variable(name string) string {
	if id, ok := strings.CutPrefix(name, "input:"); ok {
		return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(id))
	}
	return name
}

// Expand fills in the variables. One that has neither a value nor a default is an error.
func (s MCPServer) Expand(lookup func(string) (string, bool)) (_ MCPServer, err error) {
	expand := func(text string) string {
		return reference().ReplaceAllStringFunc(text, func(whole string) string {
			m := reference().FindStringSubmatch(whole)
			value, set := lookup(variable(m[1]))
			if value == "" && m[2] != "" {
				return m[2][len(":-"):]
			} else if !set {
				err = fmt.Errorf("the variable %s is not set", variable(m[1]))
			}
			return value
		})
	}
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, text := range []*string{&s.Command, &s.Cwd, &s.URL, &s.OAuth.ClientID, &s.OAuth.ClientSecret} {
		*text = expand(*text)
	}
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = expand(value)
		}
	}
	return s, err
}
