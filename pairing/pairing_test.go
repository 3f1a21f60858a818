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
	"testing/synctest"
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
	if id, valid := must(pairing.LoadSigner(filepath.Join(dir, "a"))).Verify(secret); id != "tok_1" || !valid {
		t.Errorf("after a restart: %q, %t", id, valid)
	}
	for flaw, secret := range map[string]string{
		"expired":           must(signer.Sign(proto.Token{ID: "tok_1", ExpiresAt: time.Now().Add(-time.Minute)})),
		"another gateway's": must(must(pairing.LoadSigner(filepath.Join(dir, "b"))).Sign(proto.Token{ID: "tok_1"})),
		"unsigned":          "eyJhbGciOiJub25lIn0." + strings.Split(secret, ".")[1] + ".",
		"empty":             "",
	} {
		if id, valid := signer.Verify(secret); id != "" || valid {
			t.Errorf("a secret that is %s gave %q, %t", flaw, id, valid)
		}
	}
}

func TestSecretThatHasWorkedStillExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signer := must(pairing.LoadSigner(filepath.Join(t.TempDir(), "key")))
		secret := must(signer.Sign(proto.Token{ID: "tok_1", ExpiresAt: time.Now().Add(time.Hour)}))
		for _, want := range []bool{true, true, false} {
			if _, valid := signer.Verify(secret); valid != want {
				t.Errorf("at %s it is valid: %t", time.Now(), valid)
			}
			time.Sleep(30 * time.Minute)
		}
	})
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
