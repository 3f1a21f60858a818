package find

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkSearch takes turns with ripgrep, which must be installed, on the Go source tree.
func BenchmarkSearch(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), "src")
	search := Tools(workspace(b, dir, nil))[1]
	for _, c := range [][2]string{
		{"literal", "ErrUnexpectedEOF"}, {"any-case", "(?i)deadlock"}, {"regexp", `func \(\w+ \*\w+\) Close\(`},
		{"either", "FIXME|XXX|HACK"}, {"common-words", `return \w+, errors`}, {"no-literal", `[A-Z]{12}[0-9]{3}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				got := use(b, search, fmt.Sprintf(`{"pattern":%q,"max_results":10000}`, c[1]))
				ours, start = ours+time.Since(start), time.Now()
				want, err := exec.Command("rg", "--hidden", "--line-number", c[1], dir).Output()
				theirs += time.Since(start)
				// The two differ on a few files that are not quite text.
				if n, m := strings.Count(got, "\n")+1, bytes.Count(want, []byte("\n")); err != nil || n < m*99/100 || n > m*101/100 {
					b.Fatalf("found %d lines, and ripgrep %d: %v", n, m, err)
				}
			}
			b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/search")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-ripgrep")
		})
	}
}
