package skill

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/lexical"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const (
	maxHits = 5
	// maxQuery is how much of a prompt is matched. A pasted log would match everything.
	maxQuery = 4000
)

// A Set is the skills that an agent may use.
type Set []Skill

type hit struct {
	*Skill
	score float64
	// named says that the query asks for it as $name or /name.
	named bool
	// strong says that the query has its whole name, or much in common with it.
	strong bool
}

// rank returns the skills that suit a query, the best first. Rare terms count for more.
func (set Set) rank(query string) (hits []hit) {
	query = tool.Clip(query, maxQuery)
	asked, holders := map[string]bool{}, map[string]int{}
	for _, term := range lexical.Terms(query) {
		asked[term] = true
	}
	shared := make([][]string, len(set))
	for i, s := range set {
		for _, term := range s.terms {
			if asked[term] && !slices.Contains(shared[i], term) {
				shared[i] = append(shared[i], term)
				holders[term]++
			}
		}
	}
	words := strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(" \t\r\n,.;!?()`\"'，。、", r) })
	for i, word := range words {
		words[i] = strings.TrimRight(word, ":") // One inside it is part of a command's name.
	}
	for i, s := range set {
		h := hit{Skill: &set[i], named: slices.Contains(words, "$"+s.Name) || slices.Contains(words, "/"+s.Name)}
		if !h.named && (s.Manual || len(shared[i]) == 0) {
			continue
		}
		inName, telling := 0, 0
		for _, term := range shared[i] {
			weight := math.Log(1 + float64(len(set))/float64(holders[term]))
			if slices.Contains(s.nameTerms, term) {
				weight, inName = 2*weight, inName+1
			}
			if h.score += weight; holders[term] <= max(2, len(set)/10) {
				telling++
			}
		}
		h.strong = (inName > 0 && inName == len(s.nameTerms)) || telling >= 3 || (telling == 2 && 4*telling >= len(asked))
		if h.named {
			h.score = math.Inf(1)
		}
		if h.named || h.strong || telling > 0 {
			hits = append(hits, h)
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits[:min(len(hits), maxHits)]
}

// Route returns what to tell the model along with a prompt, in about room bytes:
// the instructions of the skills that it names or else of the one that it
// clearly calls for, and the descriptions of others that may suit.
func (set Set) Route(prompt string, room int) string {
	var parts []string
	var others Set
	for i, h := range set.rank(prompt) {
		if h.named || (i == 0 && h.strong) {
			arguments := strings.TrimSpace(strings.TrimPrefix(prompt, "/"+h.Name))
			if text, err := h.Instructions(arguments); err == nil && len(text) <= room {
				parts, room = append(parts, text), room-len(text)
				continue
			}
		}
		others = append(others, *h.Skill)
	}
	if len(parts) > 0 {
		parts = slices.Insert(parts, 0, "Follow these skills where they apply to the request:")
	}
	if len(others) > 0 {
		parts = append(parts, "These skills may help; the skill tool loads them:\n"+tool.Head(others.describe(), room))
	}
	return strings.Join(parts, "\n")
}

func (set Set) describe() string {
	var b strings.Builder
	for _, s := range set {
		fmt.Fprintf(&b, "- %s: %s\n", s.Name, tool.Head(s.Description, 1024))
	}
	return b.String()
}
