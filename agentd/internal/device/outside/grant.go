package outside

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/device/relay"
	"github.com/axcrew/axcrew/proto/lazy"
)

// tokenLike finds what may be a credential in a file of any format.
var tokenLike = lazy.Regexp(`[\w.+-]{32,}`)

// A Grant is what the device's owner gives an agent for one task. The zero value gives nothing.
// It is also the handler for [relay.Path], which the sandbox must serve at AX_METADATA_URL.
type Grant struct {
	Member
	// Secrets are the credentials that its sandbox gets, which are to be masked. A relayed key is not among them.
	Secrets []string

	settings config.Config
	endpoint config.Endpoint
	// keys has a NAME=VALUE for each of Keys, and files the content of each of Files.
	keys  []string
	files [][]byte
	// relay is set while the agent runs.
	relay atomic.Pointer[relay.Relay]
}

// Grant reads what the agent is given, and fails if some of it is missing.
func (m Member) Grant(c config.Config) (g *Grant, err error) {
	g = &Grant{Member: m, settings: c}
	if m.Relayed {
		if g.endpoint, err = m.Endpoint(c); err != nil {
			return g, fmt.Errorf("the agent %s: %w", m.Name, err)
		}
	}
	for _, key := range m.Keys {
		value := os.Getenv(string(key))
		if value == "" {
			return g, fmt.Errorf("the agent %s needs %s, which is not set where `ax crew connect` runs", m.Name, key)
		}
		g.keys, g.Secrets = append(g.keys, string(key)+"="+value), append(g.Secrets, value)
	}
	for _, file := range m.Files {
		data, err := readOwn(file)
		if err != nil {
			return g, fmt.Errorf("a file of the agent %s: %w", m.Name, err)
		}
		g.files, g.Secrets = append(g.files, data), append(g.Secrets, tokenLike().FindAllString(string(data), -1)...)
	}
	return g, nil
}

// readOwn reads a file of the owner's home.
func readOwn(name string) ([]byte, error) {
	home, _ := os.UserHomeDir() // without one, the file is reported as missing
	return os.ReadFile(filepath.Join(home, name))
}

func (g *Grant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if open := g.relay.Load(); open != nil {
		open.ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
}

func (g *Grant) price(name string) model.Price {
	e, _ := g.settings.Endpoint(config.Choice{Provider: g.endpoint.Provider, Model: name, Key: g.endpoint.Key}) // no price is an answer
	return e.Price
}
