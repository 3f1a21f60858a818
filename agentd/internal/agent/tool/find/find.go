// Package find holds the tools that look for files by name and by content.
package find

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

const defaultResults, maxResults = 200, 10_000

type finder struct{ tool.Workspace }

// Tools returns "find_files" and "search".
func Tools(w tool.Workspace) []tool.Tool {
	f := finder{w}
	byName := tool.New("find_files", "List the files that match a glob, such as *.go or src/**/*.{ts,tsx}. Honours .gitignore.", f.planFind)
	byName.Alias = "glob"
	return []tool.Tool{byName, tool.New("search", "Find the lines that match a regular expression (RE2). Honours .gitignore.", f.planSearch)}
}

type findParams struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty" jsonschema:"Folder to look in"`
	MaxResults int    `json:"max_results,omitempty"`
}

func (f finder) planFind(p findParams) (tool.Plan, error) {
	start, err := f.Resolve(p.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	wanted, err := f.glob(start.Real, p.Pattern)
	return start.Reading("Find "+p.Pattern, acp.Search, func(ctx context.Context, env tool.Env) (tool.Result, error) {
		var names []string
		limit := limitOf(p.MaxResults)
		err := walk(ctx, f, start.Real, func(name string, _ fs.FileMode) bool {
			if wanted(name) && !env.Hidden(name) {
				names = append(names, name)
			}
			return len(names) <= limit
		})
		return listing(names, limit), err
	}), err
}

// glob returns a test of the names under start. A pattern without a slash applies at any depth.
func (f finder) glob(start, pattern string) (func(string) bool, error) {
	pattern = strings.TrimPrefix(cmp.Or(pattern, "*"), f.Root+"/")
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob", pattern)
	}
	if !strings.Contains(pattern, "/") {
		return func(name string) bool { return doublestar.MatchUnvalidated(pattern, path.Base(name)) }, nil
	}
	pattern = strings.TrimPrefix(pattern, "./")
	return func(name string) bool {
		return doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, start+"/")) || doublestar.MatchUnvalidated(pattern, name)
	}, nil
}

func limitOf(asked int) int { return min(cmp.Or(max(asked, 0), defaultResults), maxResults) }

func listing(results []string, limit int) tool.Result {
	if len(results) == 0 {
		return tool.Result{Text: "No matches."}
	}
	if len(results) > limit {
		results = append(results[:limit], fmt.Sprintf("[Stopped at %d; narrow the search, or raise max_results.]", limit))
	}
	return tool.Result{Text: strings.Join(results, "\n")}
}
