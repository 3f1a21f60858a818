package webpush

import (
	"crypto/ecdh"
	"encoding/base64"
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

// The keys and the result are the example in appendix A of RFC 8291.
var example = proto.PushSubscription{
	PublicKey: "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4",
	Auth:      "BTBZMqHH6r4Tts7J_aSIgg",
}

func TestEncryptsAsTheStandardDoes(t *testing.T) {
	const want = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_" +
		"yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
	scalar, _ := base64.RawURLEncoding.DecodeString("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw")
	salt, _ := base64.RawURLEncoding.DecodeString("DGv6ra1nlYgDCS1FRnbzlw")
	sender, _ := ecdh.P256().NewPrivateKey(scalar)
	browser, _ := receiverOf(example)
	sealed, err := browser.encrypt([]byte("When I grow up, I want to be a watermelon"), sender, salt)
	if got := base64.RawURLEncoding.EncodeToString(sealed); err != nil || got != want {
		t.Fatalf("got %s, %v", got, err)
	}
}

// Check only reads text, so nothing here is contacted.
func TestAcceptsOnlyKnownAndNamedServices(t *testing.T) {
	s, err := NewSender(filepath.Join(t.TempDir(), "key"), "https://crew.example", []string{"https://push.example/"})
	if err != nil {
		t.Fatal(err)
	}
	for endpoint, want := range map[string]bool{
		"https://fcm.googleapis.com/fcm/send/x":                true,
		"https://updates.push.services.mozilla.com/wpush/v2/x": true,
		"https://web.push.apple.com/x":                         true,
		"https://wns2-par02p.notify.windows.com/w/?token=x":    true,
		"https://push.example/x":                               true,
		"https://push.example:8443/x":                          false,
		"http://fcm.googleapis.com/x":                          false,
		"https://fcm.googleapis.com.example/x":                 false,
		"https://fcm.googleapis.com@other.example/x":           false,
		"https://127.0.0.1/x":                                  false,
		"":                                                     false,
	} {
		example.Endpoint = endpoint
		if err := s.Check(example); (err == nil) != want {
			t.Errorf("%q: %v", endpoint, err)
		}
	}
}
