package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestMask(t *testing.T) {
	const key = "-----BEGIN KEY-----\nfirst line of key\n}\n"
	m := NewMask("abcd", "cdef", `a "b" c`, key, "long-enough-token")
	for text, want := range map[string]string{
		"x abcd y abcdabcd":        "x *** y ******",
		"abcdef overlaps":          "*** overlaps",
		`{"v":"a \"b\" c"}`:        `{"v":"***"}`,
		"?v=a+%22b%22+c":           "?v=***",
		"  first line of key\r\n}": "  ***\r\n}",
		base64.StdEncoding.EncodeToString([]byte("long-enough-token\n")): "***ZW4K",
	} {
		if got := m.String(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := NewMask("1234").JSON([]byte(`{"pin":1234}`)); string(got) != `"{\"pin\":***}"` {
		t.Errorf("got %s", got)
	}
}

type collector struct{ strings.Builder }

func (*collector) Close() error { return nil }

func TestHowTextIsCutIntoWritesMakesNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(most int) string {
		letters := make([]byte, 1+random.IntN(most))
		for i := range letters {
			letters[i] = "ab"[random.IntN(2)]
		}
		return string(letters)
	}
	for range 3000 {
		one, two, text := word(6), word(6), word(30)
		m, finder := NewMask(one, two), NewFinder(map[proto.SecretRef]string{{}: one})
		var got collector
		w := m.Writer(&got)
		for rest := []byte(text); len(rest) > 0; {
			n := 1 + random.IntN(min(len(rest), 5))
			_, _ = w.Write(rest[:n])
			_, _ = finder.Write(rest[:n])
			rest = rest[n:]
		}
		_ = w.Close()
		if got.String() != m.String(text) || strings.Contains(got.String(), one) || strings.Contains(got.String(), two) {
			t.Fatalf("hiding %q and %q in %q gave %q, and at once %q", one, two, text, got.String(), m.String(text))
		}
		if _, found := finder.Found(); found != strings.Contains(text, one) {
			t.Fatalf("looking for %q in %q gave %t", one, text, found)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("token", "a token and a tok", "en")
	f.Add("aa\naa", "aaa\na", "aa\naaa")
	f.Fuzz(func(t *testing.T, value, first, second string) {
		m := NewMask(value)
		var got collector
		w := m.Writer(&got)
		_, _ = w.Write([]byte(first))
		_, _ = w.Write([]byte(second))
		_ = w.Close()
		if got.String() != m.String(first+second) || value != "" && !strings.Contains(value, "*") && strings.Contains(got.String(), value) {
			t.Errorf("got %q, and at once %q", got.String(), m.String(first+second))
		}
	})
}
