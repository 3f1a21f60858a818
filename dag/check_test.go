package dag_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/proto"
)

func TestCheckOrdersADiamond(t *testing.T) {
	order, problems := dag.Check([]proto.TaskSpec{
		{Name: "d", Needs: []string{"b", "c"}}, {Name: "b", Needs: []string{"a"}}, {Name: "c", Needs: []string{"a"}}, {Name: "a"},
	})
	if !slices.Equal(order, []int{3, 1, 2, 0}) || problems != nil {
		t.Errorf("got %v, %v", order, problems)
	}
}

func TestCheckSpellsOutTheLongestCycleBriefly(t *testing.T) {
	tasks := make([]proto.TaskSpec, proto.MaxTasks)
	for i := range tasks {
		tasks[i] = proto.TaskSpec{Name: strconv.Itoa(i), Needs: []string{strconv.Itoa((i + 1) % len(tasks))}}
	}
	order, problems := dag.Check(tasks)
	if order != nil || len(problems) != 1 || !strings.HasSuffix(problems[0].Message, "10 -> 11 -> (99987 more) -> 99999") {
		t.Errorf("got %v", problems)
	}
}
