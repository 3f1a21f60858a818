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
	{"no-op hop", hop, ours("Chain/no-op/1000"), []rival{
		peer("River", "/no-op/chain/1000", 0.5),
		peer("Temporal", "/no-op/chain/100", 0),
	}},
	{"no-op rate", rate, ours("FanOut/no-op/10000"), []rival{
		peer("River", "/no-op/fan-out/10000", 2),
		peer("Temporal", "/no-op/fan-out/1000", 0),
	}},
	{"unsandboxed hop", hop, ours("Chain/unsandboxed/1000"), []rival{
		peer("River", "/true/chain/1000", 0.5),
		peer("Temporal", "/true/chain/100", 0),
		peer("Dagu", "/true/chain/100", 0),
	}},
	{"unsandboxed rate", rate, ours("FanOut/unsandboxed/10000"), []rival{
		peer("Floor", "", 0.8),
		peer("River", "/true/fan-out/10000", 0),
		peer("Temporal", "/true/fan-out/1000", 0),
		peer("Dagu", "/true/fan-out/100", 0),
	}},
	{"sandboxed hop", hop, ours("Chain/sandboxed/1000"), []rival{
		peer("Temporal", "/true/chain/100", 0),
		peer("Dagu", "/true/chain/100", 0.5),
	}},
	{"sandboxed rate", rate, ours("FanOut/sandboxed/1000"), []rival{
		peer("Temporal", "/true/fan-out/1000", 1.2),
		peer("Dagu", "/true/fan-out/100", 3),
	}},
	{"agent first request", "ms/first-request", loop, []rival{peer("Codex", "", 0.2)}},
	{"agent shell round", "ms/shell-round", loop, []rival{peer("Codex", "", 0.1)}},
	{"agent memory", "MiB-peak", loop, []rival{peer("Codex", "", 0.5)}},
}
