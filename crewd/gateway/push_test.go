package gateway_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/proto"
)

const gated = `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: ship}, spec: {tasks: [{name: gate, approval: "Ship it?"}]}}`

func TestApprovalsArePushedUntilTheSubscriptionIsGone(t *testing.T) {
	pushed, answers := make(chan *http.Request), make(chan int)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pushed <- r
		w.WriteHeader(<-answers)
	}))
	defer service.Close()
	defer close(answers)
	key, auth := must(ecdh.P256().GenerateKey(rand.Reader)), []byte("sixteen bytes...")
	encode := base64.RawURLEncoding.EncodeToString
	subscription := string(must(json.Marshal(proto.PushSubscription{
		Endpoint: service.URL + "/phone", PublicKey: encode(key.PublicKey().Bytes()), Auth: encode(auth),
	})))

	config := gateway.Config{Home: t.TempDir(), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	g := must(gateway.Start(t.Context(), config))
	defer func() { _ = g.Close() }()
	restart := func() {
		_ = g.Close()
		g = must(gateway.Start(t.Context(), config))
	}
	call := func(method, path, body string, want int) (status proto.PushStatus) {
		t.Helper()
		req := must(http.NewRequest(method, g.URL+path, strings.NewReader(body)))
		req.Close = true
		req.Header.Set("Authorization", "Bearer "+g.Owner.Token)
		resp := must(http.DefaultClient.Do(req))
		defer resp.Body.Close()
		if resp.StatusCode != want {
			t.Fatalf("%s %s: %d %s", method, path, resp.StatusCode, must(io.ReadAll(resp.Body)))
		}
		_ = json.NewDecoder(resp.Body).Decode(&status)
		return status
	}

	call("PUT", "/api/push", subscription, http.StatusBadRequest) // a loopback service is not called unless it is named
	config.PushServices = []string{service.URL}
	restart()
	call("PUT", "/api/push", subscription, http.StatusNoContent)
	vapid := call("GET", "/api/push", "", http.StatusOK).Key
	restart()

	call("POST", "/api/runs", gated, http.StatusCreated)
	for _, answer := range []int{http.StatusServiceUnavailable, http.StatusGone} {
		r := <-pushed
		token, named, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "vapid t="), ", k=")
		_, err := jwt.Parse(token, func(*jwt.Token) (any, error) {
			return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), must(base64.RawURLEncoding.DecodeString(vapid)))
		}, jwt.WithAudience(service.URL), jwt.WithExpirationRequired())
		if err != nil || named != vapid || r.Header.Get("TTL") == "" {
			t.Errorf("%v in %v", err, r.Header)
		}
		if message := decrypt(must(io.ReadAll(r.Body)), key, auth); message.Body != "ship / gate: Ship it?" || message.RequestID == "" {
			t.Errorf("the message is %+v", message)
		}
		answers <- answer
	}
	for deadline := time.Now().Add(time.Minute); call("GET", "/api/push", "", http.StatusOK).Endpoint != ""; {
		if time.Now().After(deadline) {
			t.Fatal("the subscription is still there")
		}
	}
}

// decrypt does what a browser does with a pushed message.
func decrypt(body []byte, key *ecdh.PrivateKey, auth []byte) (message proto.PushMessage) {
	salt, sender, record := body[:16], body[21:86], body[86:]
	shared := must(key.ECDH(must(ecdh.P256().NewPublicKey(sender))))
	secret := must(hkdf.Key(sha256.New, shared, auth, "WebPush: info\x00"+string(key.PublicKey().Bytes())+string(sender), 32))
	derive := func(what string, size int) []byte {
		return must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: "+what+"\x00", size))
	}
	plain := must(must(cipher.NewGCM(must(aes.NewCipher(derive("aes128gcm", 16))))).Open(nil, derive("nonce", 12), record, nil))
	_ = json.Unmarshal(bytes.TrimSuffix(plain, []byte{2}), &message)
	return message
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
