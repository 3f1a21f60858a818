package pairing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// Signer issues and checks the secrets of tokens, which are JWTs. A secret
// carries only its token's ID and lifetime: the gateway's log has the rest.
type Signer struct {
	key        []byte
	parser     *jwt.Parser
	cookieName string
	// genuine has the claims of each secret that has been verified, by its SHA-256. There are no more than tokens were issued.
	genuine sync.Map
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
	s := &Signer{key: block.Bytes, parser: jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithStrictDecoding())}
	s.cookieName = "axcrew_" + s.seal("cookie name")[:8]
	return s, nil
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
	digest := sha256.Sum256([]byte(secret))
	known, ok := s.genuine.Load(digest)
	if !ok {
		token, err := s.parser.ParseWithClaims(secret, &jwt.RegisteredClaims{}, func(*jwt.Token) (any, error) { return s.key, nil })
		if err != nil {
			return "", false
		}
		known, _ = s.genuine.LoadOrStore(digest, token.Claims)
	}
	claims := known.(*jwt.RegisteredClaims)
	if claims.ExpiresAt != nil && !time.Now().Before(claims.ExpiresAt.Time) {
		return "", false
	}
	return proto.TokenID(claims.ID), true
}
