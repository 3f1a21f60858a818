package app

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/privatefile"
)

const (
	storeFile    = "desktop.json"
	storeVersion = 1
)

// store is what the app remembers.
type store struct {
	Version int                  `json:"version"`
	Current string               `json:"current,omitempty"`
	Joined  []client.Credentials `json:"joined"`
}

// gateways are those that the app has joined, and the one that axcrew uses on this machine.
type gateways struct {
	home string

	mu      sync.Mutex
	store   store
	clients map[pairing.CertificatePin]*http.Client
}

type gateway struct {
	client.Credentials
	address *url.URL
	http    *http.Client
	local   bool
}

func (g gateway) header() http.Header { return http.Header{"Authorization": {"Bearer " + g.Token}} }

func (g gateway) unreachable(err error) error {
	return proto.Errorf(proto.CodeUnavailable, "cannot reach the gateway at %s", g.URL).WithHint("%v", err)
}

func storeIn(home string) privatefile.JSON[store] {
	return privatefile.JSON[store]{Path: filepath.Join(home, storeFile), Format: storeVersion, Remedy: "Delete it, and connect again"}
}

func loadGateways(home string) (*gateways, error) {
	saved, err := storeIn(home).Read()
	saved.Version = storeVersion
	return &gateways{home: home, store: saved, clients: map[pairing.CertificatePin]*http.Client{}}, err
}

// all returns the gateways, and which is current. It looks for a local one each time, since that may have just started.
func (g *gateways) all() (all []gateway, current int) {
	local, err := client.LoadCredentials(g.home)
	g.mu.Lock()
	defer g.mu.Unlock()
	known := g.store.Joined
	if err == nil && !slices.ContainsFunc(known, at(local.URL)) {
		known = append(slices.Clip(known), local)
	}
	for i, c := range known {
		if pairing.CheckURL(c.URL) != nil {
			continue
		}
		if g.clients[c.Pin] == nil {
			g.clients[c.Pin] = pairing.HTTPClient(c.Pin)
		}
		if c.URL == g.store.Current {
			current = len(all)
		}
		address, _ := url.Parse(c.URL)
		all = append(all, gateway{c, address, g.clients[c.Pin], i == len(g.store.Joined)})
	}
	return all, current
}

func at(url string) func(client.Credentials) bool {
	return func(c client.Credentials) bool { return c.URL == url }
}

func (g *gateways) current() (gateway, error) {
	all, current := g.all()
	if len(all) == 0 {
		return gateway{}, proto.Errorf(proto.CodeUnavailable, "no gateway is connected yet")
	}
	return all[current], nil
}

func (g *gateways) describe(*http.Request) (any, error) {
	type description struct {
		URL     string `json:"url"`
		Current bool   `json:"current"`
		Local   bool   `json:"local"`
	}
	all, current := g.all()
	described := make([]description, len(all))
	for i, one := range all {
		described[i] = description{one.URL, i == current, one.local}
	}
	return described, nil
}

// join trades an invitation for a token.
func (g *gateways) join(r *http.Request) (any, error) {
	var given proto.SignIn
	if err := json.NewDecoder(r.Body).Decode(&given); err != nil {
		return nil, err
	}
	code, err := pairing.ParseCode(path.Base(given.Code)) // an invitation's link ends in its code
	if err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	admission, err := pairing.Redeem(r.Context(), code, proto.Redemption{Name: given.Name})
	if err != nil {
		return nil, err
	}
	if admission.Token == nil {
		return nil, proto.Errorf(proto.CodeInvalid, "that code is for a device")
	}
	return nil, g.update(func(s *store) {
		s.Current = code.URL
		s.Joined = append(slices.DeleteFunc(s.Joined, at(code.URL)), client.Credentials{URL: code.URL, Token: admission.Token.Secret, Pin: code.Pin})
	})
}

func (g *gateways) choose(url string) error { return g.update(func(s *store) { s.Current = url }) }

func (g *gateways) forget(url string) error {
	return g.update(func(s *store) { s.Joined = slices.DeleteFunc(s.Joined, at(url)) })
}

// update makes a change, if it can be saved.
func (g *gateways) update(change func(*store)) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	next := g.store
	next.Joined = slices.Clone(next.Joined)
	change(&next)
	err := storeIn(g.home).Write(next)
	if err == nil {
		g.store = next
	}
	return err
}
