package tool

import (
	"bytes"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LoadText is like [Load], for a file that a person wrote. It returns UTF-8 with plain line ends.
func LoadText(fsys fs.FS, name string, limit int64) (string, error) {
	data, err := Load(fsys, name, limit)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// IsUTF16 reports whether a file's content begins with that encoding's byte order mark.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// Decode returns a file's content as text, and the encoding in which that gives the same bytes again.
// All but UTF-16 with a byte order mark is left as it is.
func Decode(data []byte) (string, encoding.Encoding) {
	if IsUTF16(data) {
		wide := unicode.UTF16(unicode.Endianness(data[0] == 0xff), unicode.ExpectBOM)
		text, _ := wide.NewDecoder().Bytes(data)
		if again, err := wide.NewEncoder().Bytes(text); err == nil && bytes.Equal(again, data) {
			return string(text), wide
		}
	}
	return string(data), encoding.Nop
}
