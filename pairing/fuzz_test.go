package pairing_test

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/pairing"
)

func FuzzParseCode(f *testing.F) {
	f.Add(pairing.Code{URL: "https://crew.example.com:8765", Pin: pairing.CertificatePin(strings.Repeat("ab", 32)), Secret: "secret"}.String())
	f.Add(" axc1_\n")
	f.Fuzz(func(t *testing.T, text string) {
		code, err := pairing.ParseCode(text)
		if err != nil {
			return
		}
		if again, err := pairing.ParseCode(code.String()); err != nil || again != code {
			t.Errorf("%+v came back as %+v, %v", code, again, err)
		}
	})
}
