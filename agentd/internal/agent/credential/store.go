// Package credential keeps the keys and sign-ins with which ax calls other services.
package credential

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/proto/privatefile"
)

const (
	format = 1
	// margin is how long before its expiry a token is renewed.
	margin = time.Minute
)

// ErrNone says that nothing is stored under a name.
var ErrNone = errors.New("not signed in")

// A Credential is an API key, or a sign-in.
type Credential struct {
	Token string `json:"token"`
	// Expiry is zero for a token that lasts.
	Expiry  time.Time `json:"expiry,omitzero"`
	Refresh string    `json:"refresh,omitempty"`
	// Account is whose the token is, where the service must be told.
	Account string `json:"account,omitempty"`
	// TokenURL is where the client that signed in renews the token.
	TokenURL     string `json:"tokenURL,omitempty"`
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
}

// A Renew trades a credential's refresh token for a new credential.
type Renew func(context.Context, Credential) (Credential, error)

// Store is a file that only its owner can read. Several processes can use it at once.
type Store struct{ file privatefile.JSON[file] }

type file struct {
	Format      int                   `json:"format"`
	Credentials map[string]Credential `json:"credentials"`
}

// In returns the store in an AX_HOME.
func In(home string) Store {
	return Store{privatefile.JSON[file]{Path: filepath.Join(home, "auth.json"), Format: format, Remedy: "Restore it, or delete it and sign in again"}}
}

// All returns the credentials by name.
func (s Store) All() (map[string]Credential, error) {
	f, err := s.file.Read()
	return f.Credentials, err
}

// Set adds or replaces a credential.
func (s Store) Set(ctx context.Context, name string, c Credential) error {
	return s.update(ctx, func(all map[string]Credential) error {
		all[name] = c
		return nil
	})
}

// Delete removes a credential, or returns [ErrNone].
func (s Store) Delete(ctx context.Context, name string) error {
	return s.update(ctx, func(all map[string]Credential) error {
		if _, ok := all[name]; !ok {
			return ErrNone
		}
		delete(all, name)
		return nil
	})
}

// Fresh returns a credential, renewed if it is about to expire or if its token
// is the one that a service rejected. A refresh token may work only once, so
// one process renews while the others wait for its result.
func (s Store) Fresh(ctx context.Context, name, rejected string, renew Renew) (Credential, error) {
	stale := func(c Credential) bool {
		return c.Refresh != "" && (c.Token == rejected || (!c.Expiry.IsZero() && time.Until(c.Expiry) < margin))
	}
	all, err := s.All()
	c, ok := all[name]
	if err == nil && stale(c) {
		err = s.update(ctx, func(all map[string]Credential) (err error) {
			if c, ok = all[name]; stale(c) {
				// Giving up halfway would lose the only refresh token that still works.
				steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
				defer cancel()
				if c, err = renew(steady, c); err == nil && c.Token == "" {
					return errors.New("the service sent no token")
				}
				all[name] = c
			}
			return err
		})
	}
	if err == nil && !ok {
		err = ErrNone
	}
	return c, err
}

func (s Store) update(ctx context.Context, change func(map[string]Credential) error) error {
	return s.file.Update(ctx, func(f *file) error {
		if f.Credentials == nil {
			f.Credentials = map[string]Credential{}
		}
		f.Format = format
		return change(f.Credentials)
	})
}
