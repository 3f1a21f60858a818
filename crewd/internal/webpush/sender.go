// Package webpush tells people's browsers of approvals, through the browsers' own push services.
package webpush

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// knownService matches the origins of the push services of Chrome, Firefox, Safari and Edge.
// A subscriber chooses the endpoint, so the gateway calls no other unless its owner names it.
var knownService = lazy.Regexp(`^https://((fcm|android)\.googleapis\.com|jmt17\.google\.com|([a-z0-9-]+\.)+(push\.services\.mozilla\.com|push\.apple\.com|notify\.windows\.com))$`)

const (
	keyType     = "AXCREW PUSH KEY V1"
	sendTimeout = 15 * time.Second
)

// Sender signs, encrypts and posts messages.
type Sender struct {
	key *ecdsa.PrivateKey
	// contact tells a push service who is sending.
	contact  string
	services []string
	client   *http.Client
}

// NewSender reads the VAPID key at keyPath, which it creates the first time.
// services are the origins of push services to accept besides the browsers' own.
func NewSender(keyPath, gatewayURL string, services []string) (*Sender, error) {
	s := &Sender{contact: contactFor(gatewayURL), client: pairing.HTTPClient("")}
	for _, service := range services {
		if err := pairing.CheckURL(service); err != nil {
			return nil, fmt.Errorf("push service: %w", err)
		}
		s.services = append(s.services, originOf(service))
	}
	var err error
	s.key, err = loadKey(keyPath)
	return s, err
}

// publicSite matches an https URL with a dotted name, and privateName the names that only a private network has.
var publicSite, privateName = regexp.MustCompile(`^https://[a-z0-9.-]+\.[a-z][a-z0-9-]*`), regexp.MustCompile(`\.(local|localhost|localdomain|internal|lan|home|arpa|test|invalid)$`)

// contactFor returns the gateway's site or, since Apple refuses a sender whose own is not public, the project's.
func contactFor(gatewayURL string) string {
	if site := publicSite.FindString(strings.ToLower(gatewayURL)); site != "" && !privateName.MatchString(site) {
		return site
	}
	return "https://github.com/axcrew/axcrew"
}

func loadKey(path string) (*ecdsa.PrivateKey, error) {
	data, err := privatefile.LoadOrCreate(path, func() ([]byte, error) {
		key, err := ecdh.P256().GenerateKey(rand.Reader)
		if err != nil {
			return nil, err
		}
		return pem.EncodeToMemory(&pem.Block{Type: keyType, Bytes: key.Bytes()}), nil
	})
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil && block.Type == keyType {
		if key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), block.Bytes); err == nil {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is damaged, or from a newer AXCrew. Restore it, or delete it and turn notifications on again in each browser", path)
}

// PublicKey returns the key that a browser subscribes with.
func (s *Sender) PublicKey() string {
	point, _ := s.key.PublicKey.Bytes() // the key was checked when it was read
	return base64.RawURLEncoding.EncodeToString(point)
}

// Check refuses a subscription that cannot, or must not, be sent to.
func (s *Sender) Check(subscription proto.PushSubscription) error {
	if origin := originOf(subscription.Endpoint); !knownService().MatchString(origin) && !slices.Contains(s.services, origin) {
		return proto.Errorf(proto.CodeInvalid, "%.200q is not a push service that this gateway calls", origin).
			WithHint("An admin can allow it with: axcrew up --push-service URL")
	}
	if _, err := receiverOf(subscription); err != nil {
		return proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	return nil
}

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

var (
	errGone    = errors.New("the subscription has ended")
	errRefused = errors.New("the push service refused the message")
)

// send posts one message. After errGone or errRefused, trying again is no use.
func (s *Sender) send(ctx context.Context, to proto.PushSubscription, message proto.PushMessage) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	req, err := s.request(ctx, to, message)
	if err != nil {
		return errors.Join(errRefused, err)
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which lets anyone push to that browser
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return errGone
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("the push service answered %d", status)
	default:
		return fmt.Errorf("%w with status %d", errRefused, status)
	}
}

func (s *Sender) request(ctx context.Context, to proto.PushSubscription, message proto.PushMessage) (*http.Request, error) {
	if err := s.Check(to); err != nil { // its service may have been allowed once, and be no longer
		return nil, err
	}
	browser, _ := receiverOf(to)
	plain, _ := json.Marshal(message)
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	ephemeral, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	sealed, err := browser.encrypt(plain, ephemeral, salt)
	if err != nil {
		return nil, err
	}
	// RFC 8292 wants the audience as a string, where jwt.RegisteredClaims writes a list.
	claims := jwt.MapClaims{"aud": originOf(to.Endpoint), "sub": s.contact, "exp": time.Now().Add(12 * time.Hour).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(s.key)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.Endpoint, bytes.NewReader(sealed))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Authorization":    {"vapid t=" + token + ", k=" + s.PublicKey()},
		"Content-Encoding": {"aes128gcm"},
		"Content-Type":     {"application/octet-stream"},
		"Ttl":              {"86400"},
		"Urgency":          {"high"},
	}
	return req, nil
}
