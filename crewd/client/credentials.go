package client

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// Credentials are what it takes to use a gateway.
type Credentials struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// Pin is needed if the gateway has its own certificate, and not a publicly trusted one.
	Pin pairing.CertificatePin `json:"pin,omitempty"`
	// Nodes lists, with commas between, other addresses to try if the gateway has several nodes.
	Nodes string `json:"nodes,omitempty"`

	// home is where the address and the nodes are saved, if they came from there.
	home string
}

// ErrNoCredentials means that neither the environment nor a login says which gateway to use, and how.
var ErrNoCredentials = errors.New("not logged in to a gateway")

const (
	credentialsFile    = "credentials.json"
	credentialsVersion = 1
)

type storedCredentials struct {
	Version int `json:"version"`
	Credentials
}

func credentialsIn(home string) privatefile.JSON[storedCredentials] {
	return privatefile.JSON[storedCredentials]{Path: filepath.Join(home, credentialsFile), Format: credentialsVersion, Remedy: "Replace it with `axcrew login CODE`"}
}

// Save stores the credentials in home, where only their owner can read them.
func (c Credentials) Save(home string) error {
	return credentialsIn(home).Write(storedCredentials{credentialsVersion, c})
}

// remember keeps a login's addresses up to date. If it cannot, the next client learns them again.
func (c Credentials) remember(address, nodes string) {
	saved, err := readCredentials(c.home)
	if err == nil && saved.URL == c.URL && saved.Nodes != nodes {
		saved.URL, saved.Nodes = address, nodes
		_ = saved.Save(c.home)
	}
}

// LoadCredentials returns those in AXCREW_URL, AXCREW_TOKEN, AXCREW_PIN and AXCREW_NODES, and
// takes what they leave out from those saved in home, which may be empty. It
// never pairs a saved token or pin with another gateway's address. A client
// that is made from a saved login keeps its list of nodes up to date.
func LoadCredentials(home string) (Credentials, error) {
	env := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	c := Credentials{URL: strings.TrimRight(env("AXCREW_URL"), "/"), Token: env("AXCREW_TOKEN"), Pin: pairing.CertificatePin(env("AXCREW_PIN")), Nodes: env("AXCREW_NODES")}
	saved, err := readCredentials(home)
	if err != nil && (c.URL == "" || c.Token == "") {
		return Credentials{}, err
	}
	if c.URL == "" || c.URL == strings.TrimRight(saved.URL, "/") {
		if c.URL == "" && c.Nodes == "" {
			c.home = home
		}
		c.URL, c.Token, c.Pin, c.Nodes = saved.URL, cmp.Or(c.Token, saved.Token), cmp.Or(c.Pin, saved.Pin), cmp.Or(c.Nodes, saved.Nodes)
	}
	switch {
	case c.URL == "" && c.Token != "":
		return Credentials{}, fmt.Errorf("%w\nSet AXCREW_URL as well as AXCREW_TOKEN", ErrNoCredentials)
	case c.URL == "":
		return Credentials{}, fmt.Errorf("%w\nTo start one here: axcrew up\n"+
			"To use another machine's, get a code there with `axcrew invite --role operator`, then run: axcrew login CODE\n"+
			"In CI, set AXCREW_URL and AXCREW_TOKEN", ErrNoCredentials)
	case c.Token == "":
		return Credentials{}, fmt.Errorf("%w at %s\nSet AXCREW_TOKEN as well as AXCREW_URL", ErrNoCredentials, c.URL)
	}
	return c, nil
}

func readCredentials(home string) (Credentials, error) {
	if home == "" {
		return Credentials{}, nil
	}
	stored, err := credentialsIn(home).Read()
	return stored.Credentials, err
}
