package pairing

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Ticket is what a sign-in link carries. The gateway stores nothing until it is
// used, and it works once because the token that it names can be made only once.
type Ticket struct {
	// Token is the ID that the browser's token will have, and Parent the token that it derives from.
	Token, Parent proto.TokenID
	ExpiresAt     time.Time
}

// SignTicket returns the ticket as one segment of a URL.
func (s *Signer) SignTicket(t Ticket) string {
	text := fmt.Sprintf("%s.%s.%s", t.Token, t.Parent, strconv.FormatInt(t.ExpiresAt.Unix(), 36))
	return text + "." + s.seal("ticket", text)
}

// VerifyTicket reads what [Signer.SignTicket] wrote, whether or not it has expired.
func (s *Signer) VerifyTicket(signed string) (Ticket, bool) {
	fields := strings.Split(signed, ".")
	if len(fields) != 4 {
		return Ticket{}, false
	}
	expiry, _ := strconv.ParseInt(fields[2], 36, 64)
	t := Ticket{proto.TokenID(fields[0]), proto.TokenID(fields[1]), time.Unix(expiry, 0)}
	return t, hmac.Equal([]byte(s.SignTicket(t)), []byte(signed))
}

// CookieName is this gateway's own, so that gateways on one host keep their cookies apart.
func (s *Signer) CookieName() string { return s.cookieName }

// SignCookie returns a cookie's value for a token. It is no bearer token, and counts only with the same proof.
func (s *Signer) SignCookie(id proto.TokenID, proof string) string {
	return string(id) + "." + s.seal("cookie", string(id), proof)
}

// VerifyCookie returns the token that a cookie stands for. It cannot tell whether that is still valid.
func (s *Signer) VerifyCookie(value, proof string) (proto.TokenID, bool) {
	id, _, _ := strings.Cut(value, ".")
	return proto.TokenID(id), hmac.Equal([]byte(s.SignCookie(proto.TokenID(id), proof)), []byte(value))
}

// seal returns a 128-bit MAC. Quoting keeps the fields apart, and the input unlike any JWT's.
func (s *Signer) seal(fields ...string) string {
	mac := hmac.New(sha256.New, s.key)
	fmt.Fprintf(mac, "%q", fields)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16])
}
