// Peers times AXCrew beside git, River, Temporal, Dagu and Codex CLI, and prints one table. Run it with `task bench:peers`.
//
// Every side is a Go benchmark: the peers' are in this folder, and ours are those that `task bench` runs.
// This program runs them in turn, so that a slow minute of the machine's falls on all alike.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func main() {
	count := flag.Int("count", 3, "run each benchmark `n` times")
	work := flag.String("work", "", "time only the work that matches `regexp`, such as 'hop|agent'")
	peers := flag.String("peers", "", "time only the peers that match `regexp`, such as 'River|Floor'")
	flag.Parse()
	log.SetFlags(0)
	if err := compare(*count, *work, *peers); err != nil {
		log.Fatal(err)
	}
}

func compare(count int, work, peers string) error {
	rows, err := choose(work, peers)
	if err != nil {
		return err
	}
	if len(rows) == 0 || count < 1 {
		return fmt.Errorf("nothing to time with -work %q and -count %d", work, count)
	}
	bin, err := os.MkdirTemp("", "axcrew-peers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	measured := results{}
	for i := range count {
		for _, b := range benchmarks(rows) {
			if err := measured.take(b, bin); err != nil {
				return err
			}
		}
		log.Printf("%d of %d done", i+1, count)
	}
	return measured.print(os.Stdout, rows)
}

// choose returns the rows and the rivals that the flags ask for. Dagu is left out unless it is on PATH.
func choose(work, peers string) (chosen []row, err error) {
	wantedWork, err := regexp.Compile(work)
	if err != nil {
		return nil, err
	}
	wantedPeer, err := regexp.Compile("(?i)" + peers)
	if err != nil {
		return nil, err
	}
	_, noDagu := exec.LookPath("dagu")
	if noDagu != nil {
		log.Print("No dagu is on PATH, so its targets are not judged.")
	}
	for _, r := range rows {
		if wantedWork.MatchString(r.work) {
			r.rivals = slices.DeleteFunc(slices.Clone(r.rivals), func(p rival) bool {
				return !wantedPeer.MatchString(p.who) || p.who == "Dagu" && noDagu != nil
			})
			chosen = append(chosen, r)
		}
	}
	return chosen, nil
}

// benchmarks lists what the rows need, once each.
func benchmarks(rows []row) (all []benchmark) {
	for _, r := range rows {
		for _, p := range append([]rival{{figure: r.ours}}, r.rivals...) {
			if !slices.Contains(all, p.benchmark) {
				all = append(all, p.benchmark)
			}
		}
	}
	return all
}

// take runs a benchmark once, and adds its figures. Programs are built once, and kept in bin.
func (r results) take(b benchmark, bin string) error {
	dir, err := filepath.Abs(b.dir)
	if err != nil {
		return err
	}
	program := filepath.Join(bin, filepath.Base(dir)+".test")
	if _, err := os.Stat(program); err != nil {
		if out, err := exec.Command("go", "-C", dir, "test", "-c", "-o", program).CombinedOutput(); err != nil {
			return fmt.Errorf("build the benchmarks in %s: %w\n%s", dir, err, out)
		}
	}
	cmd := exec.Command(program, "-test.run=^$", "-test.benchtime=1x", "-test.bench=^Benchmark"+strings.ReplaceAll(b.name, "/", "$/^")+"$")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CREWTEST_BIN="+bin)
	out, err := cmd.CombinedOutput()
	// A failure in a benchmark's clean-up is printed, but leaves the exit code at 0.
	figures := regexp.MustCompile(`(?m) ns/op(.+)$`).FindAllSubmatch(out, -1)
	if err != nil || len(figures) != 1 || strings.Contains(string(out), "--- FAIL") {
		return fmt.Errorf("%s failed:\n%s", b.name, out)
	}
	fields := strings.Fields(string(figures[0][1]))
	log.Printf("%-32s %s", b.name, strings.Join(fields, " "))
	for pair := range slices.Chunk(fields, 2) {
		value, err := strconv.ParseFloat(pair[0], 64)
		if err != nil {
			return err
		}
		r[figure{b, pair[1]}] = append(r[figure{b, pair[1]}], value)
	}
	return nil
}
