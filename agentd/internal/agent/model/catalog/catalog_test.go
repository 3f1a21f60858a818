package catalog

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

func TestEveryRowIsFoundByItsName(t *testing.T) {
	for row := range strings.Lines(rows) {
		switch words := strings.Fields(row); {
		case words[0] == "#":
		case words[1] == "=":
			if Default(words[0]) != words[2] || !strings.Contains(rows, "\n"+words[0]+"/"+words[2]+" ") {
				t.Errorf("the default is not listed: %s", row)
			}
		default:
			provider, name, _ := strings.Cut(words[0], "/")
			if e := Find(provider, name); e.Window == 0 || (e.Price.Long != nil) != (len(words) > 8) {
				t.Errorf("%s gives %+v", row, e)
			}
		}
	}
}

func TestAnotherHostHasTheLimitsAndNoPrice(t *testing.T) {
	name := Default("anthropic")
	own, hosted := Find("anthropic", name), Find("gateway", "team/"+name)
	if own.Price.Input == 0 || hosted != (Entry{Window: own.Window, MaxOutput: own.MaxOutput}) || Find("anthropic", "no-such") != (Entry{}) {
		t.Errorf("got %+v and %+v", own, hosted)
	}
}

func TestLongRequestHasItsOwnPrice(t *testing.T) {
	price := parse("1000 10 - 1 0 0 0 500000 3 0 0 0").Price
	if short, long := price.Of(model.Usage{Input: 500_000}), price.Of(model.Usage{Input: 1_000_000}); short != 0.5 || long != 3 {
		t.Errorf("got $%g and $%g", short, long)
	}
}

func TestAnEffortBecomesTheNearestThatTheModelTakes(t *testing.T) {
	for _, c := range [][3]string{
		{"low,high", "minimal", "low"}, {"low,high", "medium", "high"}, {"low,high", "max", "high"}, {"low,high", "", ""}, {"-", "high", ""}, {"", "max", "max"},
	} {
		if got := (Entry{efforts: c[0]}).Effort(c[1]); got != c[2] {
			t.Errorf("of %q, %q gives %q", c[0], c[1], got)
		}
	}
}
