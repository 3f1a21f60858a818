package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

func TestOnlyYAMLIsLimitedBetweenBrackets(t *testing.T) {
	const task = `{"apiVersion": "ax.io/v1alpha1", "kind": "Task", "metadata": {"name": "a"}, "spec": {"run": "true"}, "x-more": %s}`
	many := "[" + strings.Repeat("1,", yamlfile.MaxBracketed*11/10) + "1]"
	mustPlan(t, fmt.Sprintf(task, many), nil)
	mustPlan(t, header+" tasks: [{name: a}]\n x-more:\n"+strings.Repeat(" - [1,1,1,1,1,1,1,1,1]\n", yamlfile.MaxBracketed/9), nil)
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
	table := strings.Repeat("1,2,3,4,5,é\n     ", yamlfile.MaxBracketed/4)
	for _, script := range []string{"|\n     " + table, `"` + table + `"`, "'" + table + "'"} {
		mustPlan(t, header+" tasks:\n - name: a\n   needs: []\n   run: "+script+"\n", nil)
	}
}
