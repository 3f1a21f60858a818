// Package outputs reads the values that a task gives to later ones, and holds them to its schemas.
package outputs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto/lazy"
)

// MaxBytes bounds the AX_OUTPUT file.
const MaxBytes = 512 << 10

var outputLine = lazy.Regexp(`^\s*([\pL\pM\pN_.-]+)(=|<<)(.*)$`)

// Parse reads key=value lines, and values of several lines between key<<END and END.
func Parse(text string, outputs map[string]string) error {
	if !utf8.ValidString(text) {
		return errors.New("it must be UTF-8 text")
	}
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		match := outputLine().FindStringSubmatch(lines[i])
		switch {
		case strings.TrimSpace(lines[i]) == "":
		case match == nil:
			return fmt.Errorf("line %d is not key=value. For a value of several lines, write key<<END, the lines, then END", i+1)
		case match[2] == "=":
			outputs[match[1]] = match[3]
		default:
			n := slices.Index(lines[i+1:], match[3])
			if n < 0 {
				return fmt.Errorf("the value that starts on line %d has no closing line %q", i+1, match[3])
			}
			outputs[match[1]] = strings.Join(lines[i+1:i+1+n], "\n")
			i += n + 1
		}
	}
	return nil
}

// Line returns what sets an output, whatever its value holds.
func Line(key, value string) string {
	end := "END" + rand.Text()
	return fmt.Sprintf("\n%s<<%s\n%s\n%[2]s\n", key, end, value)
}
