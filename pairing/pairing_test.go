package pairing_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestSavedKeyStillSigns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key")
	if _, err := pairing.LoadKey(path); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("loading no key: %v", err)
	}
	key := must(pairing.NewKey())
	if err := key.Save(path); err != nil {
		t.Fatal(err)
	}
	if mode := must(os.Stat(path)).Mode(); runtime.GOOS != "windows" && mode.Perm() != 0o600 {
		t.Errorf("the key's mode is %v", mode)
	}
	nonce := []byte("nonce")
	sig := must(must(pairing.LoadKey(path)).Sign(nonce))
	if !pairing.Verify(key.Public(), nonce, sig) {
		t.Error("its own signature was refused")
	}
	for _, public := range []string{must(pairing.NewKey()).Public(), "", key.Public()[:40]} {
		if pairing.Verify(public, nonce, sig) {
			t.Errorf("%q accepted another key's signature", public)
		}
	}
	if shown := fmt.Sprintf("%+v", key); shown != key.Public() {
		t.Errorf("a key prints as %s", shown)
	}
}

func TestCodeSurvivesPastingAndNoticesDamage(t *testing.T) {
	_, pin, err := pairing.Certificate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range []pairing.Code{
		{URL: "https://crew.example.com:8765", Pin: pin, Secret: pairing.NewSecret()},
		{URL: "http://127.0.0.1:8765", Secret: pairing.NewSecret()},
	} {
		text := code.String()
		if !regexp.MustCompile(`^\w[\w-]+$`).MatchString(text) {
			t.Errorf("%s is not one shell word", text)
		}
		if got, err := pairing.ParseCode(" " + text[:30] + "\r\n  " + text[30:] + "\n"); got != code || err != nil {
			t.Errorf("got %#v, %v; want %#v", got, err, code)
		}
		for n := 3; n < len(text); n++ {
			if _, err := pairing.ParseCode(text[:n]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("the first %d characters gave %v", n, err)
			}
		}
	}
}

func TestSigner(t *testing.T) {
	dir := t.TempDir()
	signer := must(pairing.LoadSigner(filepath.Join(dir, "a")))
	secret := must(signer.Sign(proto.Token{ID: "tok_1"}))
	if id, err := must(pairing.LoadSigner(filepath.Join(dir, "a"))).Verify(secret); id != "tok_1" || err != nil {
		t.Errorf("after a restart: %q, %v", id, err)
	}
	for secret, want := range map[string]string{
		must(signer.Sign(proto.Token{ID: "tok_1", ExpiresAt: time.Now().Add(-time.Minute)})):   "expired",
		must(must(pairing.LoadSigner(filepath.Join(dir, "b"))).Sign(proto.Token{ID: "tok_1"})): "not one that",
		"eyJhbGciOiJub25lIn0." + strings.Split(secret, ".")[1] + ".":                           "not one that",
		"": "not one that",
	} {
		if _, err := signer.Verify(secret); proto.CodeOf(err) != proto.CodeUnauthorized || !strings.Contains(err.Error(), want) {
			t.Errorf("Verify(%q) = %v; want %q", secret, err, want)
		}
	}
}

func TestCheckURL(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://crew.example.com/prefix": true, "http://127.0.0.1:8765": true, "http://[::1]:1": true, "http://localhost": true,
		"http://192.0.2.1": false, "http://localhost.example.com": false, "crew.example.com:8765": false,
		"https://": false, "https://me:pw@example.com": false, "https://example.com?x": false,
	} {
		if err := pairing.CheckURL(address); (err == nil) != allowed {
			t.Errorf("CheckURL(%q) = %v", address, err)
		}
	}
}
