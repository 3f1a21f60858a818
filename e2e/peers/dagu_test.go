//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkDagu runs `dagu start`, which needs no server. The shapes are small, since its rate falls as they grow.
func BenchmarkDagu(b *testing.B) {
	for _, s := range []shape{{true, 100}, {false, 100}} {
		b.Run(s.String(), func(b *testing.B) {
			home := b.TempDir()
			text := []byte("type: graph\nmax_active_steps: 16\nsteps:\n")
			for i := range s.n {
				text = fmt.Appendf(text, "  - name: t%d\n    command: /bin/true\n", i)
				if s.chain && i > 0 {
					text = fmt.Appendf(text, "    depends: [t%d]\n", i-1)
				}
			}
			file := filepath.Join(home, "bench.yaml")
			must(b, os.WriteFile(file, text, 0o644))
			s.time(b, func() {
				cmd := exec.Command("dagu", "start", "--quiet", file)
				cmd.Env = []string{"HOME=" + home, "DAGU_HOME=" + home, "DAGU_SKIP_EXAMPLES=true", "PATH=" + os.Getenv("PATH")}
				run(b, cmd)
			})
			equal(b, "steps stored as succeeded", daguSuccesses(b, home), b.N*s.n)
		})
	}
}

func daguSuccesses(b *testing.B, home string) (n int) {
	const succeeded = 4
	must(b, filepath.WalkDir(home, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.Name() != "status.jsonl" {
			return err
		}
		data, err := os.ReadFile(path)
		must(b, err)
		lines := strings.TrimSpace(string(data))
		var status struct{ Nodes []struct{ Status int } }
		must(b, json.Unmarshal([]byte(lines[strings.LastIndexByte(lines, '\n')+1:]), &status))
		for _, node := range status.Nodes {
			if node.Status == succeeded {
				n++
			}
		}
		return nil
	}))
	return n
}
