package matrix

import (
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestIncludeAndExclude(t *testing.T) {
	m, err := Resolve(proto.Matrix{
		Axes:        []proto.Axis{{Key: "os", Values: []string{"a", "b"}}, {Key: "v", List: `[1.10, {"x": "y"}]`}},
		Exclude:     []map[string]string{{"os": "b", "v": "1.10"}},
		IncludeList: `[{"all": true}, {"os": "a", "all": "own"}, {"os": "c"}]`,
	}, func(template string) (string, error) { return template, nil })
	if err != nil {
		t.Fatal(err)
	}
	all, err := Combinations(m)
	const want = `[map[all:own os:a v:1.10] map[all:own os:a v:{"x":"y"}] map[all:true os:b v:{"x":"y"}] map[os:c]]`
	if got := fmt.Sprint(all); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhatIsNoListIsRefused(t *testing.T) {
	for _, text := range []string{"", "null", `{"a": 1}`, `"[]"`, "[1", "[" + strings.Repeat("0,", proto.MaxListItems) + "0]"} {
		if _, err := Resolve(proto.Matrix{Axes: []proto.Axis{{Key: "k", List: "x"}}}, func(string) (string, error) { return text, nil }); err == nil {
			t.Errorf("%.20q passes for a list", text)
		}
	}
}
