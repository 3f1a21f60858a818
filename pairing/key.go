// Package pairing is how devices and people come to trust a gateway, and it
// them: device keys, invitation codes, certificate pins and tokens.
package pairing

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nkeys"

	"github.com/axcrew/axcrew/proto/privatefile"
)

// Key is a device's Ed25519 key. Only [Key.Save] reveals its private half.
type Key struct {
	pair   nkeys.KeyPair
	public string
}

// NewKey returns a random key.
func NewKey() (Key, error) {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return Key{}, err
	}
	return keyOf(pair)
}

// LoadKey reads what [Key.Save] wrote. If there is no file, the error wraps [os.ErrNotExist].
func LoadKey(path string) (Key, error) {
	seed, err := os.ReadFile(path)
	if err != nil {
		return Key{}, err
	}
	pair, err := nkeys.FromSeed(bytes.TrimSpace(seed))
	if err != nil {
		return Key{}, fmt.Errorf("%s is not a device key: %w", path, err)
	}
	return keyOf(pair)
}

func keyOf(pair nkeys.KeyPair) (Key, error) {
	public, err := pair.PublicKey()
	if err != nil {
		return Key{}, err
	}
	return Key{pair, public}, CheckPublicKey(public)
}

// Save writes the key to a file that only its owner can read.
func (k Key) Save(path string) error {
	seed, err := k.pair.Seed()
	if err != nil {
		return err
	}
	return privatefile.Write(path, fmt.Appendf(nil, "%s\n", seed))
}

// Public returns the half that the gateway knows.
func (k Key) Public() string { return k.public }

// String returns the public half, so that logging a key is harmless.
func (k Key) String() string { return k.public }

// Sign answers the gateway's challenge.
func (k Key) Sign(nonce []byte) ([]byte, error) { return k.pair.Sign(nonce) }

// publicKeyLength is a prefix, 32 bytes and a checksum, in base32.
const publicKeyLength = 56

// CheckPublicKey refuses anything that [Key.Public] could not have returned.
func CheckPublicKey(public string) error {
	if len(public) != publicKeyLength || !nkeys.IsValidPublicUserKey(public) {
		return errors.New("that is not a device's public key")
	}
	return nil
}

// Verify reports whether the holder of the public key signed nonce.
func Verify(public string, nonce, sig []byte) bool {
	if CheckPublicKey(public) != nil {
		return false
	}
	pair, err := nkeys.FromPublicKey(public)
	return err == nil && pair.Verify(nonce, sig) == nil
}
