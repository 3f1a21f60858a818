// Package secret keeps a device's secrets, and keeps their values out of what leaves the device.
package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
	"github.com/axcrew/axcrew/proto/privatefile"
)

const (
	format = 1
	// MaxBytes bounds a value.
	MaxBytes = 64 << 10
)

// Secret is a value with its name.
type Secret struct {
	proto.SecretRef
	Value string `json:"value"`
	// CI lets the runs that a ci token submitted have it.
	CI bool `json:"ci,omitempty"`
}

// Store is a file that only its owner can read. Several processes can use it at once.
type Store struct{ file privatefile.JSON[file] }

type file struct {
	Format  int      `json:"format"`
	Secrets []Secret `json:"secrets"`
}

// In returns the store in an AX_HOME.
func In(home string) Store {
	return Store{privatefile.JSON[file]{Path: filepath.Join(home, "secrets.json"), Format: format, Remedy: "Restore it, or delete it and set the secrets again"}}
}

// List returns the secrets, in order of name.
func (s Store) List() ([]Secret, error) {
	f, err := s.file.Read()
	return f.Secrets, err
}

// Get returns the value of a secret for a run that was submitted with the given role.
func (s Store) Get(ref proto.SecretRef, submitter proto.Role) (string, error) {
	secrets, err := s.List()
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(secrets, func(s Secret) bool { return s.SecretRef == ref })
	switch {
	case i < 0:
		return "", fmt.Errorf("this device has no secret %s: store it with `ax secret set %s %s`", ref, ref.Name, ref.Key)
	case submitter == proto.RoleCI && !secrets[i].CI:
		return "", fmt.Errorf("the secret %s was not stored with --ci", ref)
	}
	return secrets[i].Value, nil
}

// A counted repeat in the pattern would cost every start of the program 10 ms.
var namePattern = lazy.Regexp(`^[\pL\pN_][\pL\pM\pN._-]*$`)

func validName(name string) bool {
	return utf8.RuneCountInString(name) <= 128 && namePattern().MatchString(name)
}

// Check refuses a secret that no task could be given.
func (s Secret) Check() error {
	switch {
	case !validName(s.Name) || !validName(s.Key):
		return errors.New("a secret's name and key can have only letters, digits and . _ -")
	case s.Value == "":
		return errors.New("the value is empty: give it on standard input")
	case len(s.Value) > MaxBytes:
		return fmt.Errorf("a secret can have at most %d KiB", MaxBytes>>10)
	case !utf8.ValidString(s.Value) || strings.ContainsRune(s.Value, 0):
		return errors.New("a secret must be text: encode a binary one first, with base64 for example")
	}
	return nil
}

// Set adds or replaces a secret that has passed [Secret.Check].
func (s Store) Set(secret Secret) error {
	_, err := s.replace(secret.SecretRef, secret)
	return err
}

// Delete removes a secret, and reports whether it was there.
func (s Store) Delete(ref proto.SecretRef) (bool, error) { return s.replace(ref) }

func (s Store) replace(ref proto.SecretRef, with ...Secret) (found bool, err error) {
	err = s.file.Update(context.Background(), func(f *file) error {
		others := slices.DeleteFunc(f.Secrets, func(s Secret) bool { return s.SecretRef == ref })
		found = len(others) < len(f.Secrets)
		*f = file{format, slices.Concat(others, with)}
		slices.SortFunc(f.Secrets, func(a, b Secret) int { return cmp.Compare(a.String(), b.String()) })
		return nil
	})
	return found, err
}
