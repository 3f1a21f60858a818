package main

// A benchmark is a Go benchmark, named by its package's folder and its full name.
type benchmark struct{ who, dir, name string }

// A row is one figure of ours, beside the peers' for the same work.
type row struct {
	work, unit string
	ours       benchmark
	rivals     []rival
}

// A rival's target is the ratio of our figure to theirs that we aim for, or 0 if there is none.
type rival struct {
	benchmark
	target float64
}

const hop, rate = "ms/hop", "tasks/s"

func ours(name string) benchmark { return benchmark{"AXCrew", "../bench", name} }

func peer(who, name string, target float64) rival {
	return rival{benchmark{who, ".", who + name}, target}
}

var loop = benchmark{"AXCrew", "../../agentd/cmd/ax", "Loop"}

var rows = []row{
	{"sandboxed hop", hop, ours("Chain/sandboxed/1000"), []rival{
		peer("Temporal", "/chain/100", 1.0/3),
		peer("Dagu", "/chain/100", 0),
	}},
	{"sandboxed rate", rate, ours("FanOut/sandboxed/1000"), []rival{
		peer("Temporal", "/fan-out/1000", 2),
		peer("Dagu", "/fan-out/100", 0),
	}},
	{"unsandboxed hop", hop, ours("Chain/unsandboxed/1000"), []rival{peer("River", "/chain/1000", 0.75)}},
	{"unsandboxed rate", rate, ours("FanOut/unsandboxed/10000"), []rival{
		peer("River", "/fan-out/10000", 1),
		peer("Floor", "", 0),
	}},
	{"agent first request", "ms/first-request", loop, []rival{peer("Codex", "", 0.2)}},
	{"agent shell round", "ms/shell-round", loop, []rival{peer("Codex", "", 0.05)}},
	{"agent memory", "MiB-peak", loop, []rival{peer("Codex", "", 1.0/3)}},
}
