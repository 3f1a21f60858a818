package yamlfile

import (
	"fmt"
	"os"
	"testing"

	"go.yaml.in/yaml/v4"
)

func outline(n *yaml.Node) string {
	var children []string
	for _, child := range n.Content {
		children = append(children, outline(child))
	}
	return fmt.Sprintf("%d:%d %d %s %q %s\n", n.Line, n.Column, n.Kind, n.Tag, n.Value, children)
}

func TestJSONGivesTheNodesThatTheYAMLParserWould(t *testing.T) {
	everything, err := os.ReadFile("../../docs/workflow.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(everything), "\r\n {\"é\" :\r\n\r\n[ 1,-2.50 ,1e3,true,null, {}, [[]],\"é😀\",\"<<\", \"null\"], \"<<\": \"\"}"} {
		if got, want := outline(parseJSON(&Report{}, []byte(text))), outline(parseYAML(&Report{}, []byte(text))[0]); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
