// Package lexical turns text in any language into terms that can be matched.
package lexical

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// stemLength is where a word is cut, which drops most endings in most languages.
const stemLength = 7

const common = " a about all an and any are as at be but by can do does for from has have how i if in into is it its me my no not of on or " +
	"our please should so that the their them then there these this to use used user users using was we what when where which will with you your "

// Terms returns the distinct terms of text, in order. A term is the stem of a
// word or, in a script that is written without spaces, a pair of characters.
func Terms(text string) (terms []string) {
	seen := map[string]bool{}
	Each(text, func(term string) {
		if !seen[term] {
			terms, seen[term] = append(terms, term), true
		}
	})
	return terms
}

// Each calls add with every term of text, as often as it occurs.
func Each(text string, add func(term string)) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(norm.NFKC.String(text)), separates) {
		for word != "" {
			first, _ := utf8.DecodeRuneInString(word)
			paired := unspaced(first)
			end := strings.IndexFunc(word, func(r rune) bool { return unspaced(r) != paired })
			if end < 0 {
				end = len(word)
			}
			if paired {
				pairs([]rune(word[:end]), add)
			} else if term := stem(word[:end]); term != "" {
				add(term)
			}
			word = word[end:]
		}
	}
}

func separates(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
}

// unspaced includes Korean, whose particles are joined to their words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// pairs leaves out those of hiragana alone, which are mostly grammar.
func pairs(run []rune, add func(string)) {
	grammar := func(r rune) bool { return unicode.Is(unicode.Hiragana, r) }
	if len(run) == 1 && !grammar(run[0]) {
		add(string(run))
	}
	for i := 1; i < len(run); i++ {
		if !grammar(run[i-1]) || !grammar(run[i]) {
			add(string(run[i-1 : i+1]))
		}
	}
}

func stem(word string) string {
	if len(word) <= 6 && strings.Contains(common, " "+word+" ") {
		return ""
	}
	if strings.ContainsFunc(word, unicode.IsDigit) { // A version or an ID is exact.
		return word
	}
	for _, ending := range []string{"s", "ing", "ed", "e"} {
		if short := strings.TrimSuffix(word, ending); len(short) >= 3 {
			word = short
		}
	}
	length := 0
	for at := range word {
		if length++; length > stemLength {
			return word[:at]
		}
	}
	return word
}
