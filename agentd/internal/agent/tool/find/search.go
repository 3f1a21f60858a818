package find

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

const (
	maxFile    = 64 << 20
	maxLine    = 300
	maxContext = 20
	// sniff is how much of a file is read to see whether it is binary.
	sniff = 64 << 10
)

type searchParams struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty" jsonschema:"Folder or file"`
	Include    string `json:"include,omitempty" jsonschema:"Glob of files"`
	Literal    bool   `json:"literal,omitempty"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines around each match"`
	FilesOnly  bool   `json:"files_only,omitempty"`
	MaxResults int    `json:"max_results,omitempty"`
}

type search struct {
	searchParams
	files   fs.FS
	matcher *matcher
	mask    tool.Mask
}

// A candidate is a file to search, and then what was found in it.
type candidate struct {
	name    string
	results []string
	tooBig  bool
}

func (f finder) planSearch(p searchParams) (tool.Plan, error) {
	start, err := f.Resolve(p.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	m, err := newMatcher(p.Pattern, p.Literal, p.IgnoreCase)
	if err != nil {
		return tool.Plan{}, err
	}
	wanted, err := f.glob(start.Real, p.Include)
	p.MaxResults, p.Context = limitOf(p.MaxResults), min(max(p.Context, 0), maxContext)
	return start.Reading("Search for "+p.Pattern, acp.Search, func(ctx context.Context, env tool.Env) (tool.Result, error) {
		return search{p, f, m, env.Mask}.run(ctx, start.Real, func(name string) bool { return wanted(name) && !env.Hidden(name) })
	}), err
}

// run hands files to the workers in order, and lets them finish all that were
// handed out. So the first results are the same however the work was shared.
func (s search) run(ctx context.Context, start string, wanted func(string) bool) (tool.Result, error) {
	var (
		candidates []*candidate
		found      atomic.Int64
		workers    sync.WaitGroup
	)
	queue := make(chan *candidate, 64)
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			var content bytes.Buffer
			var scratch []byte
			for c := range queue {
				if s.load(c, &content) {
					c.results = s.scan(c.name, bytes.TrimPrefix(content.Bytes(), []byte("\uFEFF")), &scratch)
					found.Add(int64(len(c.results)))
				}
			}
		})
	}
	err := walk(ctx, s.files, start, func(name string, kind fs.FileMode) bool {
		if kind.IsRegular() && wanted(name) {
			c := &candidate{name: name}
			candidates = append(candidates, c)
			queue <- c
		}
		return found.Load() <= int64(s.MaxResults)
	})
	close(queue)
	workers.Wait()

	var results []string
	var skipped strings.Builder
	for _, c := range candidates {
		if results = append(results, c.results...); c.tooBig {
			fmt.Fprintf(&skipped, "\n[%s is over %d MiB, and was not searched.]", c.name, maxFile>>20)
		}
	}
	return tool.Result{Text: listing(results, s.MaxResults).Text + skipped.String()}, err
}

// load reads a file into content, and reports whether it is text to search.
func (s search) load(c *candidate, content *bytes.Buffer) bool {
	f, err := s.files.Open(c.name)
	if err != nil {
		return false
	}
	defer f.Close()
	content.Reset()
	n, err := content.ReadFrom(io.LimitReader(f, sniff))
	wide := tool.IsUTF16(content.Bytes())
	if err != nil || (!wide && bytes.IndexByte(content.Bytes(), 0) >= 0) {
		return false
	}
	if n == sniff {
		_, err = content.ReadFrom(io.LimitReader(f, maxFile-sniff+1))
	}
	c.tooBig = content.Len() > maxFile
	if wide {
		text, _ := tool.Decode(content.Bytes())
		content.Reset()
		content.WriteString(text)
	}
	return err == nil && !c.tooBig
}

// scan returns a result for each matching line, with its context, as grep writes them.
func (s search) scan(name string, text []byte, scratch *[]byte) (results []string) {
	number, counted := 1, 0 // The line at offset counted has this number.
	shown := 0              // Lines before this offset are in results.
	var b strings.Builder
	show := func(from, to, lines int, mark byte) {
		number, counted = number+bytes.Count(text[counted:from], []byte("\n")), from
		for line := range bytes.Lines(text[from:to]) {
			if lines--; lines < 0 {
				break
			}
			fmt.Fprintf(&b, "%s%c%d%c%s\n", name, mark, number, mark, s.excerpt(bytes.TrimRight(line, "\r\n")))
			number, counted = number+1, counted+len(line)
		}
		shown = counted
	}
	flush := func(limit int) {
		if b.Len() > 0 {
			show(shown, limit, s.Context, '-')
			results = append(results, strings.TrimSuffix(b.String(), "\n"))
			b.Reset()
		}
	}
	for start, end := range s.matcher.lines(text, scratch) {
		if s.FilesOnly {
			return []string{name}
		}
		if flush(start); len(results) > s.MaxResults {
			return results
		}
		from := start
		for i := 0; i < s.Context && from > shown; i++ {
			from = bytes.LastIndexByte(text[:from-1], '\n') + 1
		}
		show(from, start, s.Context, '-')
		show(start, end, 1, ':')
	}
	flush(len(text))
	return results
}

// excerpt cuts a long line down to the part around its match.
func (s search) excerpt(line []byte) string {
	if len(line) <= maxLine {
		return string(line)
	}
	text := s.mask.Apply(string(line))
	if at := s.matcher.re.FindStringIndex(text); at != nil && at[0] > maxLine/2 {
		text = "…" + text[len(tool.Head(text, at[0]-maxLine/3)):]
	}
	if len(text) > maxLine {
		return tool.Head(text, maxLine) + "…"
	}
	return text
}
