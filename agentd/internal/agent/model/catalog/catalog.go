// Package catalog knows the providers' models: their limits, their prices, and which is the default.
package catalog

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// rows is searched as it is, since reading all of it would slow every start.
// A row is "PROVIDER/NAME WINDOW OUTPUT EFFORTS PRICES [ABOVE PRICES]", or "PROVIDER = NAME" for a default.
//
//go:embed models.txt
var rows string

// An Entry is what is known of a model.
type Entry struct {
	// Window and MaxOutput are in tokens.
	Window, MaxOutput int
	// efforts are the levels that it takes, with commas between, or "-" if it takes none.
	efforts string
	Price   model.Price
}

// Efforts are the levels of thought that there are, from the least.
var Efforts = []string{"minimal", "low", "medium", "high", "xhigh", "max"}

// Effort returns the level to ask for: the least from wanted up that the model takes, else its most, else "".
// It returns wanted if the levels are not known.
func (e Entry) Effort(wanted string) (level string) {
	if wanted == "" || e.efforts == "" {
		return wanted
	}
	for level = range strings.SplitSeq(strings.TrimPrefix(e.efforts, "-"), ",") {
		if slices.Index(Efforts, level) >= slices.Index(Efforts, wanted) {
			break
		}
	}
	return level
}

// Default returns the model to use at a provider when none is named, or "".
func Default(provider string) string { return after("\n" + provider + " = ") }

// Find returns the zero Entry for a model that nobody is known to serve. One that
// only other providers serve has the limits that it has there, and neither efforts nor a price.
func Find(provider, name string) Entry {
	if row := after("\n" + provider + "/" + name + " "); row != "" {
		return parse(row)
	}
	e := parse(after("/" + path.Base(name) + " "))
	return Entry{Window: e.Window, MaxOutput: e.MaxOutput}
}

// after returns the rest of the first row that holds text.
func after(text string) string {
	_, rest, _ := strings.Cut(rows, text)
	row, _, _ := strings.Cut(rest, "\n")
	return row
}

func parse(row string) (e Entry) {
	p, long := &e.Price, &model.Price{}
	_, err := fmt.Sscan(row, &e.Window, &e.MaxOutput, &e.efforts, &p.Input, &p.Output, &p.CachedInput, &p.CacheWrite,
		&p.Above, &long.Input, &long.Output, &long.CachedInput, &long.CacheWrite)
	if err == nil {
		p.Long = long
	}
	return e
}
