package pairing

import (
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/axcrew/axcrew/proto"
)

const (
	passAudience = "attempt"
	passLifetime = 30 * 24 * time.Hour
)

// Pass lets a device read the objects of one run, and add those of one attempt.
type Pass struct {
	Attempt proto.AttemptID `json:"attempt"`
	Device  proto.DeviceID  `json:"device"`
	// Submitter and Lineage say whose sources, and which, the run starts from.
	Submitter proto.TokenID `json:"submitter"`
	Lineage   string        `json:"line,omitempty"`
}

type passClaims struct {
	Pass
	jwt.RegisteredClaims
}

// SignPass returns a pass as a token. It has no ID, so it opens nothing that other tokens do.
func (s *Signer) SignPass(p Pass) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, passClaims{p, jwt.RegisteredClaims{
		Audience: jwt.ClaimStrings{passAudience}, ExpiresAt: jwt.NewNumericDate(time.Now().Add(passLifetime)),
	}}).SignedString(s.key)
}

// VerifyPass returns the pass in a token. It cannot tell whether the device was revoked.
func (s *Signer) VerifyPass(token string) (Pass, bool) {
	var claims passClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.key, nil },
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithAudience(passAudience))
	return claims.Pass, err == nil
}
