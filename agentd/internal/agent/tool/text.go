package tool

import (
	"io/fs"
	"strings"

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
