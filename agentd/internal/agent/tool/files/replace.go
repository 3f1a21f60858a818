package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// replace puts to in the place of from. The model sees no line endings, so
// "\n" matches either kind, and the end of a file that has none. Bytes that
// the edit does not change stay as they are.
func replace(text, from, to string, all bool) (string, error) {
	if from == to {
		return "", errors.New("old and new are the same")
	}
	view := text
	literal := strings.Contains(from, "\r")
	if !literal {
		view, to = strings.ReplaceAll(text, "\r\n", "\n"), strings.ReplaceAll(to, "\r\n", "\n")
	}
	places := occurrences(view, from)
	if bare, ok := strings.CutSuffix(from, "\n"); ok && bare != "" && places == nil && strings.HasSuffix(view, bare) {
		from, to, places = bare, strings.TrimSuffix(to, "\n"), []int{len(view) - len(bare)}
	}
	if len(places) == 0 {
		return "", miss(view, from)
	}
	if len(places) > 1 && !all {
		var lines []int
		for _, at := range places[:min(len(places), 10)] {
			lines = append(lines, 1+strings.Count(view[:at], "\n"))
		}
		return "", fmt.Errorf("old occurs %d times, at lines %v; include more of the text around it, or set all", len(places), lines)
	}

	var b strings.Builder
	rest, seen := text, 0 // rest is the text from view[seen] on.
	for _, at := range places {
		if at < seen {
			continue
		}
		start := span(rest, at-seen, literal)
		end := start + span(rest[start:], len(from), literal)
		b.WriteString(rest[:start])
		if literal || !strings.Contains(to, "\n") {
			b.WriteString(to)
		} else {
			b.WriteString(withEndings(to, rest[start:end], endingAt(text, len(text)-len(rest)+start)))
		}
		rest, seen = rest[end:], at+len(from)
	}
	return b.String() + rest, nil
}

// occurrences includes those that overlap, since they too make an edit ambiguous.
func occurrences(text, part string) (places []int) {
	for at := 0; ; at++ {
		i := strings.Index(text[at:], part)
		if i < 0 {
			return places
		}
		at += i
		places = append(places, at)
	}
}

// span returns how many bytes of text make n bytes of its view.
func span(text string, n int, literal bool) int {
	for i := 0; i < n && !literal; i++ {
		if strings.HasPrefix(text[i:], "\r\n") {
			n++
		}
	}
	return n
}

// endingAt returns the ending of the line at an offset, or else of the line before.
func endingAt(text string, at int) string {
	end := at + strings.IndexByte(text[at:], '\n')
	if end < at {
		end = strings.LastIndexByte(text, '\n')
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// withEndings ends each line of text as it ended in old, or with ending if it is new.
func withEndings(text, old, ending string) string {
	had := map[string][]string{}
	for line := range strings.Lines(old) {
		if bare, ok := strings.CutSuffix(line, "\n"); ok {
			bare = strings.TrimSuffix(bare, "\r")
			had[bare] = append(had[bare], line)
		}
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		if bare, ok := strings.CutSuffix(line, "\n"); ok && len(had[bare]) > 0 {
			line, had[bare] = had[bare][0], had[bare][1:]
		} else if ok {
			line = bare + ending
		}
		b.WriteString(line)
	}
	return b.String()
}

// miss shows the part of text that is most like what was not found.
func miss(text, wanted string) error {
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), "") }
	lines := strings.Split(strings.TrimPrefix(text, bom), "\n")
	want := strings.Split(strings.TrimSuffix(wanted, "\n"), "\n")
	want = want[:min(len(want), 30)]
	for i := range want {
		want[i] = squeeze(want[i])
	}
	// Each line votes for the starts that would put it beside a line that begins as it does.
	votes := make([]int, len(lines))
	for i, line := range lines {
		line = squeeze(line)
		for j, w := range want[:min(len(want), i+1)] {
			n := 0
			for n < len(w) && n < len(line) && w[n] == line[n] {
				n++
			}
			votes[i-j] += n
		}
	}
	best := slices.Max(votes)
	if best < 3 {
		return errors.New("old was not found, nor anything like it; read the file again")
	}
	var b strings.Builder
	start := slices.Index(votes, best)
	for i, line := range lines[start:min(len(lines), start+len(want))] {
		fmt.Fprintf(&b, "\n%d\t%s", start+i+1, line)
	}
	return fmt.Errorf("old was not found; it must match exactly, spaces and tabs too. The closest text is:%s", b.String())
}
