package pairing

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"

	"github.com/golang-jwt/jwt/v5"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// Signer issues and checks the secrets of tokens, which are JWTs. A secret
// carries only its token's ID and lifetime: the gateway's log has the rest.
type Signer struct {
	key    []byte
	parser *jwt.Parser
}

const (
	signerKeyType  = "AXCREW TOKEN KEY V1"
	signerKeyBytes = 32
)

// LoadSigner reads the key at path, which it creates the first time.
func LoadSigner(path string) (*Signer, error) {
	data, err := privatefile.LoadOrCreate(path, func() ([]byte, error) {
		key := make([]byte, signerKeyBytes)
		rand.Read(key)
		return pem.EncodeToMemory(&pem.Block{Type: signerKeyType, Bytes: key}), nil
	})
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(data)
	if block == nil || block.Type != signerKeyType || len(block.Bytes) != signerKeyBytes {
		return nil, fmt.Errorf("%s is damaged, or from a newer AXCrew. Restore it, or delete it and issue every token again", path)
	}
	return &Signer{block.Bytes, jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithStrictDecoding())}, nil
}

// Sign returns the token's secret.
func (s *Signer) Sign(t proto.Token) (string, error) {
	claims := jwt.RegisteredClaims{ID: string(t.ID)}
	if !t.ExpiresAt.IsZero() {
		claims.ExpiresAt = jwt.NewNumericDate(t.ExpiresAt)
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.key)
}

// Verify returns the ID of the token whose secret this is, unless it has expired. It cannot tell whether the token was revoked.
func (s *Signer) Verify(secret string) (proto.TokenID, bool) {
	var claims jwt.RegisteredClaims
	if _, err := s.parser.ParseWithClaims(secret, &claims, func(*jwt.Token) (any, error) { return s.key, nil }); err != nil {
		return "", false
	}
	return proto.TokenID(claims.ID), true
}
