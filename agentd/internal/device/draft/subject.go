package draft

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto/lazy"
)

// maxSubject is as much as forges show.
const maxSubject = 72

// Message is what a draft's commit says besides its subject.
type Message struct {
	// Account is an agent's own, of its work.
	Account  string
	Trailers string
}

// changeVerbs start a sentence that says what was changed. They are cut where their forms differ.
var changeVerbs = strings.Fields(`add allow bump chang clean convert correct creat delet disabl document drop enabl extract fix format handl
	implement improv introduc made make merg migrat mov refactor remov renam replac resolv revert rewr simplif split switch updat upgrad wrote`)

var (
	firstSentence = lazy.Regexp(`^[#*\s]*(?:I(?:'ve|’ve| have)? )?(.*?)[.!:*]*(?:[.!] |\n|$)`)
	verbEnding    = lazy.Regexp(`^(?:[pt]?ed|e|e?s|y|ied|ite|ote|)(?:\(.*\))?:?$`)
	// mention also matches code, and an @ inside a word, which mention nobody.
	mention = lazy.Regexp("(?s)```.*?```|`[^`\n]*`|\\w@|@\\w+(?:[./-]+\\w+)*")
)

// text returns the whole message of a commit with those edits.
func (m Message) text(edits []commits.Edit) string {
	account := strings.TrimSpace(m.Account)
	subject := subjectIn(account)
	if subject == "" {
		subject = subjectOf(edits)
	}
	if strings.TrimSuffix(account, ".") == subject {
		account = ""
	}
	paragraphs := slices.DeleteFunc([]string{unmention(subject), unmention(fmt.Sprintf("%.4000s", account)), m.Trailers}, func(p string) bool { return p == "" })
	return strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), "\x00", "")
}

// unmention makes code of each @name, so that a forge calls on nobody when the commit is pushed.
func unmention(text string) string {
	return mention().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '@' {
			return match
		}
		return "`" + match + "`"
	})
}

// subjectIn returns an account's first sentence, if that fits and says what was changed, as "Done." does not.
func subjectIn(account string) string {
	sentence := firstSentence().FindStringSubmatch(account)[1]
	words := strings.Fields(strings.ToLower(sentence))
	saysWhat := len(words) > 2 && slices.ContainsFunc(changeVerbs, func(verb string) bool {
		ending, starts := strings.CutPrefix(words[0], verb)
		return starts && verbEnding().MatchString(ending)
	})
	if !saysWhat || utf8.RuneCountInString(sentence) > maxSubject {
		return ""
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

// subjectOf names the files, as fully as fits.
func subjectOf(edits []commits.Edit) string {
	if len(edits) == 0 {
		return "Resolve the conflicts of a merge"
	}
	verb := map[byte]string{'A': "Add", 'D': "Remove", 'R': "Move"}[edits[0].Status]
	if verb == "" || slices.ContainsFunc(edits, func(e commits.Edit) bool { return e.Status != edits[0].Status }) {
		verb = "Update"
	}
	var paths, names []string
	folder := path.Dir(edits[0].Path)
	for _, edit := range edits {
		paths, names = append(paths, edit.Path), append(names, path.Base(edit.Path))
		for folder != "." && !strings.HasPrefix(edit.Path, folder+"/") {
			folder = path.Dir(folder)
		}
	}
	count, where := strings.Replace(fmt.Sprintf(" %d files", len(edits)), " 1 files", " a file", 1), ""
	if folder != "." {
		where = " in " + folder
	}
	choices := []string{" " + listed(paths), " " + listed(names) + where}
	if len(edits) == 1 && edits[0].From != "" {
		choices = slices.Insert(choices, 0, " "+edits[0].From+" to "+paths[0])
	}
	if len(edits) > 2 {
		choices = append(choices, fmt.Sprintf(" %s and %d other files%s", names[0], len(edits)-1, where))
	}
	for _, choice := range append(choices, count+where) {
		if utf8.RuneCountInString(verb+choice) <= maxSubject && !strings.Contains(choice, "\n") && utf8.ValidString(choice) {
			return verb + choice
		}
	}
	return verb + count
}

func listed(items []string) string {
	last := len(items) - 1
	return strings.TrimPrefix(strings.Join(items[:last], ", ")+" and "+items[last], " and ")
}
