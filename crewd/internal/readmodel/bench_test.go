//go:build unix

package readmodel

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// processorTime says more than the clock does on a busy machine.
func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSearch looks through 100,000 runs, whose prompts have 10 to 200 words.
func BenchmarkSearch(b *testing.B) {
	s, random := open(b), rand.New(rand.NewPCG(1, 1))
	vocabulary := make([]string, 20_000)
	for i := range vocabulary {
		for range 2 + random.IntN(8) {
			vocabulary[i] += string("eeettaaooiinnsshhrrdlcumwfgypbvk"[random.IntN(32)])
		}
	}
	for i := range 100_000 {
		words := []string{"please"}
		for range 10 + random.IntN(190) {
			words = append(words, vocabulary[random.IntN(1+random.IntN(len(vocabulary)))])
		}
		run := ended(proto.NewRunID(), "do", fmt.Sprint("person", i%20), proto.Charge{At: noon.Add(time.Duration(i/35) * proto.ChargePeriod), Model: "m"})
		run.StartedAt, run.Params = run.Charges[0].At.Add(time.Duration(i%35)*time.Second), map[string]string{"prompt": strings.Join(words, " ")}
		if s.Update(Change{Runs: []Run{run}}); i%1000 == 999 {
			check(b, s.Flush())
		}
	}
	for name, f := range map[string]RunFilter{
		"a common word": {Words: "please"}, "no match": {Words: "thermostat"}, "no match for the second word": {Words: "please thermostat"},
		"a common word and no such person": {Words: "please", Person: "nobody"},
	} {
		b.Run(name, func(b *testing.B) {
			began := processorTime(b)
			for b.Loop() {
				_, err := s.Runs(f, Paging{Limit: 50})
				check(b, err)
			}
			b.ReportMetric((processorTime(b)-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	b.Run("spending", func(b *testing.B) {
		for b.Loop() {
			_, err := s.Spending(30, noon.AddDate(0, 0, 30))
			check(b, err)
		}
	})
}
