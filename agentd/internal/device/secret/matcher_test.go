package secret

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func matcherOf(texts ...string) Matcher {
	var values []Value
	for _, text := range texts {
		values = append(values, Value{text, text})
	}
	return NewMatcher(values...)
}

func TestUsualEncodingsAreMaskedAndCounted(t *testing.T) {
	const (
		password = "p@ss/w0rd+long&xyz é'"
		key      = "-----BEGIN KEY-----\nAAAAB3NzaC1yc2EAAAADAQABAAABgQC7\nsecond/line+of+the+key+0123456789\n-----END KEY-----\n"
	)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const token = "ghp_0123456789abcdefghijABCDEFGHIJ456789"
	m := matcherOf(password, key, token, "{\n  \"type\": \"service_account\",\n  \"private_key\": \"the-field\\/of+a+JSON+file\"\n}")
	for _, text := range []string{
		`"p@ss/w0rd+long&xyz \u00e9'"`, `"p@ss\/w0rd+long&xyz \u00e9'"`, `"p@ss/w0rd+long\u0026xyz é'"`,
		"p%40ss%2Fw0rd%2Blong%26xyz+%C3%A9%27", "p%40ss/w0rd%2Blong%26xyz%20%C3%A9%27", "p%40ss%2Fw0rd%2Blong%26xyz%20%C3%A9'",
		"<a>p@ss/w0rd+long&amp;xyz é'</a>", "'p@ss/w0rd+long&xyz é'''", hex.EncodeToString([]byte(password)),
		encode(password), encode("u:" + password), encode("bob:" + password + "\n"), encode(key)[:76] + "\n" + encode(key)[76:],
		encode("registry:\n  user: deploy\n  token: " + token)[:76] + "\n" + encode("registry:\n  user: deploy\n  token: " + token)[76:],
		strings.Join(strings.Split("t="+token, ""), "\x00") + "\x00", "the-field/of+a+JSON+file",
		"key: |\n  -----BEGIN KEY-----\n  AAAAB3NzaC1yc2EAAAADAQABAAABgQC7\n",
	} {
		if counts := m.CountText(text); len(counts) != 1 || !strings.Contains(m.Mask(text), Stars) {
			t.Errorf("%q was counted as %v, and masked as %q", text, counts, m.Mask(text))
		}
	}
	if other := "-----BEGIN KEY-----\nanother key\n-----END KEY-----\n\"type\": \"service_account\","; m.Mask(other) != other {
		t.Errorf("another key became %q", m.Mask(other))
	}
}

func TestCountFindsEachSecretOnceAcrossItsSteps(t *testing.T) {
	const n = 100_000
	if counts, _ := matcherOf("a token").Count(strings.NewReader(strings.Repeat("a token, then", n)), 13*n); counts["a token"] != n {
		t.Errorf("got %v", counts)
	}
}

func TestMask(t *testing.T) {
	const key = "-----BEGIN KEY-----\nfirst line of key\n}\n"
	m := matcherOf("abcd", "cdef", `a "b" c`, key, "long-enough-token")
	for text, want := range map[string]string{
		"x abcd y abcdabcd":        "x *** y ******",
		"abcdef overlaps":          "*** overlaps",
		`{"v":"a \"b\" c"}`:        `{"v":"***"}`,
		"?v=a+%22b%22+c":           "?v=***",
		"  first line of key\r\n}": "  ***\r\n}",
		base64.StdEncoding.EncodeToString([]byte("long-enough-token\n")): "***ZW4K",
	} {
		if got := m.Mask(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := matcherOf("1234").MaskJSON([]byte(`{"pin":1234}`)); string(got) != `"{\"pin\":***}"` {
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
		m := matcherOf(one, two)
		var got collector
		w := m.MaskWriter(&got)
		for rest := []byte(text); len(rest) > 0; {
			n := 1 + random.IntN(min(len(rest), 5))
			_, _ = w.Write(rest[:n])
			rest = rest[n:]
		}
		_ = w.Close()
		if got.String() != m.Mask(text) || strings.Contains(got.String(), one) || strings.Contains(got.String(), two) {
			t.Fatalf("hiding %q and %q in %q gave %q, and at once %q", one, two, text, got.String(), m.Mask(text))
		}
		if counts := m.CountText(text); len(counts) > 0 != (got.String() != text) {
			t.Fatalf("%q was masked as %q, and counted as %v", text, got.String(), counts)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("token", "a token and a tok", "en")
	f.Add("aa\naa", "aaa\na", "aa\naaa")
	f.Fuzz(func(t *testing.T, value, first, second string) {
		m := matcherOf(value)
		var got collector
		w := m.MaskWriter(&got)
		_, _ = w.Write([]byte(first))
		_, _ = w.Write([]byte(second))
		_ = w.Close()
		if got.String() != m.Mask(first+second) || value != "" && !strings.Contains(value, "*") && strings.Contains(got.String(), value) {
			t.Errorf("got %q, and at once %q", got.String(), m.Mask(first+second))
		}
	})
}

func TestNoDigitsAreLeftBesideALineBreak(t *testing.T) {
	const token = "ghp_0123456789abcdefghijABCDEFGHIJ456789"
	m := matcherOf(token)
	for _, lineEnd := range []string{"\n", "\r\n", "\n    ", `\n`} {
		for before := range 120 {
			digits := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(".", before) + token + "\n"))
			var lines []string
			for line := range slices.Chunk([]byte(digits), 64) {
				lines = append(lines, string(line))
			}
			var got collector
			w := m.MaskWriter(&got)
			for _, b := range []byte(strings.Join(lines, lineEnd)) {
				_, _ = w.Write([]byte{b})
			}
			_ = w.Close()
			if want := m.Mask(digits); strings.ReplaceAll(got.String(), lineEnd, "") != want || !strings.Contains(want, Stars) {
				t.Fatalf("after %d bytes: got %q, and in one line %q", before, got.String(), want)
			}
		}
	}
}

func TestAnOrdinaryLineIsNotHeldBack(t *testing.T) {
	var got collector
	_, _ = matcherOf("ghp_0123456789").MaskWriter(&got).Write([]byte("building\n"))
	if got.String() != "building\n" {
		t.Errorf("got %q", got.String())
	}
}
