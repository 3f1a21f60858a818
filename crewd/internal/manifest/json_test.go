package manifest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
)

func outline(n *yaml.Node) string {
	var children []string
	for _, child := range n.Content {
		children = append(children, outline(child))
	}
	return fmt.Sprintf("%d:%d %d %s %q %s\n", n.Line, n.Column, n.Kind, n.Tag, n.Value, children)
}

func TestJSONGivesTheNodesThatTheYAMLParserWould(t *testing.T) {
	everything, err := os.ReadFile("testdata/everything.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(everything), "\r\n {\"é\" :\r\n\r\n[ 1,-2.50 ,1e3,true,null, {}, [[]],\"é😀\",\"<<\", \"null\"], \"<<\": \"\"}"} {
		if got, want := outline(parseJSON(&report{}, []byte(text))), outline(parseYAML(&report{}, []byte(text))[0]); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestOnlyYAMLIsLimitedBetweenBrackets(t *testing.T) {
	const task = `{"apiVersion": "ax.io/v1alpha1", "kind": "Task", "metadata": {"name": "a"}, "spec": {"run": "true"}, "x-more": %s}`
	many := "[" + strings.Repeat("1,", maxBracketed*11/10) + "1]"
	mustPlan(t, fmt.Sprintf(task, many), nil)
	mustPlan(t, header+" tasks: [{name: a}]\n x-more:\n"+strings.Repeat(" - [1,1,1,1,1,1,1,1,1]\n", maxBracketed/9), nil)
	for want, text := range map[string]string{
		"w:1:1: a list or mapping in brackets": fmt.Sprintf(task, many) + " # not JSON",
		"nested deeper":                        fmt.Sprintf(task, strings.Repeat("[", 100)+strings.Repeat("]", 100)),
	} {
		if _, _, err := Plan("w", []byte(text), Arguments{}); proto.CodeOf(err) != proto.CodeTooLarge || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}

func TestTextThatFollowsBracketsIsNotCountedAsInThem(t *testing.T) {
	table := strings.Repeat("1,2,3,4,5,é\n     ", maxBracketed/4)
	for _, script := range []string{"|\n     " + table, `"` + table + `"`, "'" + table + "'"} {
		mustPlan(t, header+" tasks:\n - name: a\n   needs: []\n   run: "+script+"\n", nil)
	}
}
