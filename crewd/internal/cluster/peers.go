package cluster

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/axcrew/axcrew/pairing"
)

// MembersPath is where a node tells the others its [Members].
const MembersPath = "/api/members"

const (
	askTimeout      = 2 * time.Second
	maxMembersBytes = 1 << 20
)

// Peers lets a gateway's nodes ask each other who belongs to it. That needs no
// route and no leader, so it also works for a node that has been left behind.
type Peers struct {
	// Dir is the cluster's folder.
	Dir string
	Pin pairing.CertificatePin
	// Secret is one that all the nodes have.
	Secret []byte
}

func (p Peers) authorization() string {
	return fmt.Sprintf("Node %x", sha256.Sum256(append([]byte(MembersPath), p.Secret...)))
}

// ServeHTTP answers [Peers.Ask].
func (p Peers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(p.authorization())) != 1 {
		http.NotFound(w, r)
		return
	}
	members, err := Load(p.Dir)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(members.Encode())
}

// Ask returns what each of the nodes that answer knows.
func (p Peers) Ask(ctx context.Context, nodes []string) (answers []Members) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var (
		asking sync.WaitGroup
		mu     sync.Mutex
	)
	for _, node := range nodes {
		asking.Go(func() {
			if answer, err := p.ask(ctx, node); err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers = append(answers, answer)
			}
		})
	}
	asking.Wait()
	return answers
}

func (p Peers) ask(ctx context.Context, node string) (Members, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, node+MembersPath, nil)
	if err != nil {
		return Members{}, err
	}
	req.Header.Set("Authorization", p.authorization())
	req.Close = true
	resp, err := pairing.HTTPClient(p.Pin).Do(req)
	if err != nil {
		return Members{}, err
	}
	defer resp.Body.Close()
	if err := pairing.ErrorFrom(resp); err != nil {
		return Members{}, err
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxMembersBytes))
	if err != nil {
		return Members{}, err
	}
	return Decode(data)
}

// Consult returns what a node knows once it has asked some others.
func (p Peers) Consult(ctx context.Context, m Members, nodes []string) Members {
	for _, answer := range p.Ask(ctx, nodes) {
		m = m.Given(answer)
	}
	return m
}
