package webpush

import (
	"cmp"
	"testing"
)

func TestOnlyAPublicSiteIsTheContact(t *testing.T) {
	for url, want := range map[string]string{
		"https://Crew.example.com:8765": "https://crew.example.com", "http://crew.example.com": "", "https://localhost:8765": "",
		"https://mini.local:8765": "", "https://192.168.1.5:8765": "", "https://[::1]:8765": "", "https://mini": "",
	} {
		if got := contactFor(url); got != cmp.Or(want, "https://github.com/axcrew/axcrew") {
			t.Errorf("%s gives %s", url, got)
		}
	}
}
