package pairing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"strings"
)

// Code is an invitation as a person carries it from the gateway to a machine.
type Code struct {
	URL    string
	Pin    CertificatePin
	Secret string
}

// NewSecret returns 128 random bits as text.
func NewSecret() string { return rand.Text() }

// HashSecret returns what the gateway stores in place of a secret.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// A code is codePrefix, its version and "_", then in base64 the pin, the secret
// and the URL, each after its length, and a CRC-32 of those.
const (
	codePrefix  = "axc"
	codeVersion = "1"
)

// String returns the code as one word that needs no quoting in a shell.
func (c Code) String() string {
	pin, _ := hex.DecodeString(string(c.Pin)) // A malformed pin matches nothing, and neither does what is left of it.
	var body []byte
	for _, field := range []string{string(pin), c.Secret, c.URL} {
		body = append(binary.AppendUvarint(body, uint64(len(field))), field...)
	}
	body = binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
	return codePrefix + codeVersion + "_" + base64.RawURLEncoding.EncodeToString(body)
}

var errDamagedCode = errors.New("the invitation code is cut short or mistyped. Copy all of it again")

// ParseCode reads what [Code.String] wrote, even if a terminal or a mail program has wrapped it.
func ParseCode(text string) (Code, error) {
	rest, isCode := strings.CutPrefix(strings.Join(strings.Fields(text), ""), codePrefix)
	version, encoded, hasBody := strings.Cut(rest, "_")
	switch {
	case !isCode:
		return Code{}, errors.New("that is not an invitation code, which starts with axc. Get one with `axcrew invite`")
	case hasBody && version != codeVersion:
		return Code{}, errors.New("the invitation code comes from a newer AXCrew. Upgrade this program")
	}
	body, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	end := len(body) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(body[:end]) != binary.BigEndian.Uint32(body[end:]) {
		return Code{}, errDamagedCode
	}
	body = body[:end]
	var fields [3][]byte
	for i := range fields {
		size, n := binary.Uvarint(body)
		if n <= 0 || size > uint64(len(body)-n) {
			return Code{}, errDamagedCode
		}
		fields[i], body = body[n:][:size], body[n:][size:]
	}
	return Code{Pin: CertificatePin(hex.EncodeToString(fields[0])), Secret: string(fields[1]), URL: string(fields[2])}, nil
}
