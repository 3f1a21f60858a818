package main

// A benchmark is a Go benchmark, named by its package's folder and its full name.
type benchmark struct{ dir, name string }

// A figure is one that a benchmark reports.
type figure struct {
	benchmark
	unit string
}

// A row is one figure of ours, beside the peers' for the same work.
type row struct {
	work   string
	ours   figure
	rivals []rival
	// goal, unless it is 0, is for our figure itself.
	goal float64
}

// A rival's target is the ratio of our figure to theirs that we aim for, or 0 if there is none.
type rival struct {
	who string
	figure
	target float64
}

const hop, rate = "ms/hop", "tasks/s"

func ours(name, unit string) figure { return figure{benchmark{"../bench", name}, unit} }

func peer(who, name, unit string, target float64) rival {
	return rival{who, figure{benchmark{".", who + name}, unit}, target}
}

func beside(work string, ours figure, rivals ...rival) row {
	return row{work: work, ours: ours, rivals: rivals}
}

func edit(repo string, target float64) row {
	return beside("edit in "+repo, ours("Edit/"+repo, "ms/task"), rival{"Git", ours("Edit/"+repo, "ms/git"), target})
}

func agent(work, unit string, target float64) row {
	return beside("agent "+work, figure{benchmark{"../../agentd/cmd/ax", "Loop"}, unit}, peer("Codex", "", unit, target))
}

var rows = []row{
	edit("GoSource", 0.1),
	edit("100000files", 0.1),
	edit("1file", 1),
	{work: "cached setup", ours: ours("Setup", "ms-added"), goal: 20},
	{work: "cached image", ours: ours("Image", "ms-added"), goal: 5},
	beside("merge", ours("Merge", "s/merge"), rival{"Git", ours("Merge", "s/git"), 2}),
	beside("pull", ours("Merge", "s/pull"), rival{"Git", ours("Merge", "s/git"), 2}),
	{work: "output taken in", ours: ours("Output/listing", "in-MB/s"), goal: 150},
	{work: "output printed", ours: ours("Output/listing", "logs-MB/s"), goal: 150},
	{work: "output replayed", ours: ours("Output/listing", "replay-MB/s"), goal: 150},
	beside("restart after output", ours("NoisyRestart/300MB", "ms/restart"), rival{"Quiet", ours("NoisyRestart/0MB", "ms/restart"), 3}),
	beside("sandboxed hop", ours("Chain/sandboxed/1000", hop), peer("Temporal", "/chain/100", hop, 1.0/3), peer("Dagu", "/chain/100", hop, 0)),
	beside("sandboxed rate", ours("FanOut/sandboxed/1000", rate), peer("Temporal", "/fan-out/1000", rate, 2), peer("Dagu", "/fan-out/100", rate, 0)),
	beside("unsandboxed hop", ours("Chain/unsandboxed/1000", hop), peer("River", "/chain/1000", hop, 0.75)),
	beside("unsandboxed rate", ours("FanOut/unsandboxed/10000", rate), peer("River", "/fan-out/10000", rate, 1), peer("Floor", "", rate, 0)),
	agent("first request", "ms/first-request", 0.2),
	agent("shell round", "ms/shell-round", 0.05),
	agent("memory", "MiB-peak", 1.0/3),
}
