package memory

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/lexical"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const (
	maxQuery, maxTerms = 2000, 96
	// perTerm is how many of a term's newest facts are looked at. It keeps the
	// cost of a search the same however many there are: a term with more says little.
	perTerm       = 64
	maxCandidates = 32
	maxRecalled   = 8
	halfLife      = 180 * 24 * time.Hour
)

// Recall returns the facts that bear on a query, the best first.
func (v View) Recall(ctx context.Context, query string) ([]Fact, error) {
	candidates, weights, err := v.candidates(ctx, query)
	if len(candidates) == 0 || err != nil {
		return nil, err
	}
	facts, err := v.facts(ctx, "seq IN (SELECT value FROM json_each(?)) ORDER BY seq DESC", list(candidates))
	scores := map[string]float64{}
	for _, f := range facts {
		var shared float64
		for _, term := range f.terms() {
			shared += weights[term]
		}
		nearness := map[Scope]float64{Global: 1, Project: 1.1, Session: 1.2}[f.Scope]
		scores[f.ID] = shared * nearness * (3 + math.Exp2(-time.Since(f.Time).Hours()/halfLife.Hours()))
	}
	slices.SortStableFunc(facts, func(a, b Fact) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	return facts[:min(len(facts), maxRecalled)], err
}

// candidates returns the facts that share the rarest terms with a query, and what each term is worth.
func (v View) candidates(ctx context.Context, query string) (seqs []int64, weights map[string]float64, err error) {
	terms := lexical.Terms(tool.Clip(query, maxQuery))
	terms = append(terms[:min(len(terms), maxTerms)], pinned)
	var keys []string
	for _, o := range v.Owners {
		tag := o.tag()
		for _, term := range terms {
			keys = append(keys, tag+term)
		}
	}
	holders := map[string][]string{}
	err = v.query(ctx, func(rows *sql.Rows) error {
		var key int
		var found sql.NullString
		err := rows.Scan(&key, &found)
		term := terms[key%len(terms)]
		holders[term] = append(holders[term], strings.Fields(found.String)...)
		return err
	}, `SELECT key, (SELECT group_concat(seq, ' ') FROM (SELECT seq FROM terms WHERE term = value ORDER BY seq DESC LIMIT ?)) FROM json_each(?)`, perTerm, list(keys))

	weights, scores := map[string]float64{}, map[int64]float64{}
	for _, term := range terms {
		if weights[term] = math.Log1p(perTerm / float64(1+len(holders[term]))); term == pinned {
			weights[term] = maxTerms
		}
		for _, holder := range holders[term] {
			seq, _ := strconv.ParseInt(holder, 10, 64)
			scores[seq] += weights[term]
		}
	}
	seqs = slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	return seqs[:min(len(seqs), maxCandidates)], weights, err
}

// Summary lists facts for the model, in at most room bytes.
func Summary(facts []Fact, room int) string {
	var b strings.Builder
	for _, f := range facts {
		if line := fmt.Sprintf("- %s (%s, %s): %s\n", f.ID, f.Scope, f.Time.Format(time.DateOnly), f.Text); b.Len()+len(line) <= room {
			b.WriteString(line)
		}
	}
	return b.String()
}
