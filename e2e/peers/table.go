package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// results has each figure's value in every repetition.
type results map[figure]samples

type samples []float64

func (s samples) median() float64 {
	s = slices.Sorted(slices.Values(s))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

// String gives the median and the spread, as two columns.
func (s samples) String() string {
	return fmt.Sprintf("%s\t%s to %s", number(s.median()), number(slices.Min(s)), number(slices.Max(s)))
}

func number(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}

func (r results) print(w io.Writer, rows []row) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WORK\tUNIT\tWHO\tMEDIAN\tSPREAD\tOURS/THEIRS\tTARGET\tMET")
	for _, row := range rows {
		mine, unit := r[row.ours], row.ours.unit
		fmt.Fprintf(table, "%s\t%s\tAXCrew\t%s\t\t%s\n", row.work, unit, mine, verdict(mine.median(), row.goal, unit))
		for _, p := range row.rivals {
			theirs := r[p.figure]
			ratio := mine.median() / theirs.median()
			fmt.Fprintf(table, "\t\t%s\t%s\t%s\t%s\n", p.who, theirs, number(ratio), verdict(ratio, p.target, unit))
		}
	}
	return table.Flush()
}

// verdict gives the target and whether it is met, as two columns. More is better only for a rate.
func verdict(value, target float64, unit string) string {
	if target == 0 {
		return "\t"
	}
	sign, met := "≤", value <= target
	if strings.HasSuffix(unit, "/s") {
		sign, met = "≥", value >= target
	}
	if met {
		return fmt.Sprintf("%s %.3g\tyes", sign, target)
	}
	return fmt.Sprintf("%s %.3g\tNO", sign, target)
}
