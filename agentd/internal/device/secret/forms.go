package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/axcrew/axcrew/proto/lazy"
)

// minPiece is the fewest bytes of a value that count by themselves, as a line or in base64 or hex. A "}" does not.
const minPiece = 8

// minJSONLine is minPiece for a line of a JSON file, most of which are the same in every file of its kind.
const minJSONLine = 32

// forms returns the ways in which a value usually turns up in text. Some may be empty, or the same.
func forms(value string) []string {
	var all []string
	for _, v := range slices.Compact([]string{value, strings.TrimSpace(value)}) {
		all = slices.Concat(all, []string{v, inUTF16(v)}, inJSON(v), inURL(v), quoted(v), inBase64(v), inHex(v))
	}
	shortest := minPiece
	if strings.HasPrefix(strings.TrimSpace(value), "{") && json.Valid([]byte(value)) {
		shortest = minJSONLine
		for _, field := range secretFields(value) {
			all = append(all, forms(field)...)
		}
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortest && !isArmour(line) {
			all = append(all, line)
		}
	}
	return all
}

var secretField = lazy.Regexp(`(?i)"[^"]*(?:key|secret|token|pass|password|auth|credentials?)"\s*:\s*("(?:[^"\\]|\\.)*")`)

// secretFields returns the strings of a JSON text whose names say that they are secret.
func secretFields(text string) (values []string) {
	for _, match := range secretField().FindAllStringSubmatch(text, -1) {
		var value string
		if json.Unmarshal([]byte(match[1]), &value) == nil && len(value) >= minPiece {
			values = append(values, value)
		}
	}
	return values
}

// inUTF16 is how PowerShell writes files. Without its last zero, it matches ASCII in either byte order.
func inUTF16(value string) string {
	if len(value) < minPiece {
		return ""
	}
	text, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(value)))
	return strings.TrimSuffix(string(text), "\x00")
}

// isArmour reports whether a line is one of those that every PEM file of its type has.
func isArmour(line string) bool {
	return (strings.HasPrefix(line, "-----BEGIN ") || strings.HasPrefix(line, "-----END ")) && strings.HasSuffix(line, "-----")
}

// inJSON has the choices that encoders make: whether to escape < and &, what is not ASCII, and /.
func inJSON(value string) (all []string) {
	for _, escapeHTML := range []bool{true, false} {
		var b bytes.Buffer
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(value)
		text := b.String()[len(`"`) : b.Len()-len("\"\n")]
		ascii := escapeUnicode(text)
		all = append(all, text, ascii, strings.ReplaceAll(ascii, "/", `\/`))
	}
	return all
}

func escapeUnicode(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			b = append(b, byte(unit))
		} else {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
	}
	return string(b)
}

// inURL has the forms of a query, a path and a password, as Go, Python and JavaScript write them.
func inURL(value string) []string {
	query := url.QueryEscape(value)
	strict := strings.ReplaceAll(query, "+", "%20")
	return []string{
		query, strict, url.PathEscape(value), url.User(value).String(), strings.ReplaceAll(strict, "%2F", "/"),
		strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(strict),
	}
}

// quoted has the forms of XML, and of single quotes in YAML, SQL and a shell.
func quoted(value string) []string {
	return []string{
		html.EscapeString(value),
		strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(value),
		strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;").Replace(value),
		strings.ReplaceAll(value, "'", "''"), strings.ReplaceAll(value, "'", `'\''`),
	}
}

// inBase64 has the digits that depend on the value alone, wherever in a group of three bytes it
// starts, as it does after "user:". It also has the lines into which tools break a long one, and pieces of
// which some escape the breaks in a longer text.
func inBase64(value string) (all []string) {
	for skip := range 3 {
		if whole := max(len(value)-skip, 0) / 3 * 3; whole*4/3 >= minPiece {
			groups := []byte(value[skip : skip+whole])
			digits := base64.StdEncoding.EncodeToString(groups)
			all = append(all, digits, base64.URLEncoding.EncodeToString(groups))
			if len(digits) >= 4*minPiece {
				all = append(all, wrapped(digits, min(len(digits)/2, 4*minPiece))...)
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	return slices.Concat(all, wrapped(all[0], 76), wrapped(all[0], 64))
}

func inHex(value string) []string {
	if len(value) < minPiece {
		return nil
	}
	digits := hex.EncodeToString([]byte(value))
	return append(wrapped(digits, 60), digits, strings.ToUpper(digits))
}

// wrapped breaks digits into lines, and leaves out a last one that is too short to tell.
func wrapped(digits string, width int) (lines []string) {
	for line := range slices.Chunk([]byte(digits), width) {
		if len(line) >= 2*minPiece {
			lines = append(lines, string(line))
		}
	}
	return lines
}
