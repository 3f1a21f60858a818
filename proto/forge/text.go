package forge

import (
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
)

// joiner cannot be seen, and keeps what it comes between from being read as markup.
const joiner = "\u2060"

var (
	// active matches up to the point where a joiner defuses a mention, a picture, a tag or an entity.
	active = lazy.Regexp(`@|!\[|<[!/a-zA-Z]|&(#|commat)`)
	// quickAction matches the start of a line that GitLab would obey.
	quickAction = lazy.Regexp(`(^|[\r\n])/`)
	// mark begins all that the crew writes.
	mark = lazy.Regexp(`(?m)^<!-- axcrew (run_\w+) ?(\S*) -->`)
)

const endMark = "<!-- /axcrew -->"

// maxText is below the 65,536 characters that GitHub takes.
const maxText = 60_000

// Defuse returns Markdown that reads the same, but mentions nobody, loads nothing, hides nothing and gives the forge no command.
func Defuse(text string) string {
	text = active().ReplaceAllStringFunc(strings.ReplaceAll(text, "\x00", ""), func(found string) string { return found[:1] + joiner + found[1:] })
	text = quickAction().ReplaceAllString(text, "${1}"+joiner+"/")
	if len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + " …"
	}
	return text
}

// Signed returns a run's text, defused, between marks that a reader does not see. The note is one word, or empty.
func Signed(run proto.RunID, note, text string) string {
	return "<!-- axcrew " + strings.TrimSpace(string(run)+" "+note) + " -->\n\n" + Defuse(text) + "\n\n" + endMark
}

// Signature returns what a text says that it was [Signed] with. Anyone can write that, so it proves nothing.
func Signature(text string) (run proto.RunID, note string) {
	if found := mark().FindStringSubmatch(text); found != nil {
		return proto.RunID(found[1]), found[2]
	}
	return "", ""
}

// replaceSigned puts a signed text in place of the one that old has, or after old, and keeps what people have written around it.
func replaceSigned(old, signed string) string {
	if start := mark().FindStringIndex(old); start != nil {
		if _, after, closed := strings.Cut(old[start[0]:], endMark); closed {
			return old[:start[0]] + signed + after
		}
		old = old[:start[0]] + old[start[1]:]
	}
	return strings.TrimSpace(old + "\n\n" + signed)
}
