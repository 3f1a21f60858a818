//go:build linux

package e2e_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// reader follows a page of the manual. The first line of a shell block may name its machine,
// and a text block after it has lines that it prints, with … for any text.
type reader struct {
	*testing.T
	address  string
	machines map[string]*crewtest.Machine
	started  []*crewtest.Process
	// codes counts the invitations that have been used.
	codes int
}

// seen finds a pattern in all that has been printed.
func (r *reader) seen(pattern string) []string {
	var all strings.Builder
	for _, p := range r.started {
		all.WriteString(p.Stdout.String() + p.Stderr.String())
	}
	found := regexp.MustCompile(pattern).FindAllString(all.String(), -1)
	if found == nil {
		r.Fatalf("nothing has printed %s", pattern)
	}
	return found
}

// fill does what the page leaves to its reader. The gateway stays on loopback, so it has no TLS.
func (r *reader) fill(script string) string {
	script = strings.ReplaceAll(script, "--url https://server:8765", "--listen "+r.address)
	return regexp.MustCompile(`\b(CODE|ID)\b`).ReplaceAllStringFunc(script, func(word string) string {
		if word == "CODE" {
			r.codes++
			return r.seen(`axc1_\S+`)[r.codes-1]
		}
		ids := r.seen(`req_\w+`)
		return ids[len(ids)-1]
	})
}

func (r *reader) machinesFor(place string) []*crewtest.Machine {
	switch place {
	case "each machine":
		return []*crewtest.Machine{r.machines["server"], r.machines["laptop"], r.machines["third"]}
	case "CI job":
		job := crewtest.NewMachine(r)
		job.StartShell("", "git clone --quiet "+r.machines["laptop"].Home+"/demo .").Expect(0)
		job.Env = append(job.Env, r.seen(`AXCREW_URL=\S+`)[0], "AXCREW_TOKEN="+r.seen(`(?m)^eyJ\S+`)[0])
		r.machines[place] = job
	}
	if r.machines[place] == nil {
		r.Fatalf("there is no machine %q", place)
	}
	return []*crewtest.Machine{r.machines[place]}
}

func (r *reader) followPage(name string) {
	blocks := readPage(r.T, name).blocks
	for i, b := range blocks {
		switch {
		case b.language == "sh" && i+1 < len(blocks) && blocks[i+1].language == "text":
			r.follow(b.text, blocks[i+1].text)
		case b.language == "sh":
			r.follow(b.text, "")
		}
	}
}

// heading is a block's first line, if that is a comment.
var heading = regexp.MustCompile(`^(?:# (.*?)(?:; )?(leave it running)?\n)?`)

func (r *reader) follow(script, promised string) {
	lines, marks := strings.Split(strings.TrimSpace(script), "\n"), heading.FindStringSubmatch(script)
	place, lasts := marks[1], marks[2] != ""
	if lasts {
		lines[len(lines)-1] = "exec " + lines[len(lines)-1] // so that the test's end stops it
	}
	for _, m := range r.machinesFor(place) {
		p := m.StartShell("the-key\n", r.fill(strings.Join(lines, "\n")))
		if r.started = append(r.started, p); !lasts {
			p.Expect(0)
		}
		for line := range strings.Lines(promised) {
			parts := strings.Split(strings.TrimSuffix(line, "\n"), "…")
			p.AwaitSaid(slices.MaxFunc(parts, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
			whole := "(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(parts, "…")), "…", ".*") + "$"
			if printed := p.Stdout.String() + p.Stderr.String(); !regexp.MustCompile(whole).MatchString(printed) {
				r.Fatalf("the page promises %q, and got:\n%s", line, printed)
			}
		}
	}
}

func TestTheStartPageDoesWhatItSays(t *testing.T) {
	t.Parallel()
	// No agent of the fan-out is answered until all three have asked, which takes three devices.
	var asked atomic.Int32
	together := make(chan struct{})
	model := modeltest.Start(t, func(request modeltest.Request) modeltest.Reply {
		last := request.Messages[len(request.Messages)-1]
		if last.Role == "tool" {
			return modeltest.Say("Corrected.")
		}
		file := regexp.MustCompile(`spelling in (\w+\.txt)`).FindStringSubmatch(last.Content.Text)[1]
		if slices.Contains([]string{"api.txt", "web.txt", "docs.txt"}, file) {
			if asked.Add(1) == 3 {
				close(together)
			}
			select {
			case <-together:
			case <-request.Context.Done():
			}
		}
		return modeltest.Shell("sed -i s/teh/the/ " + file) //nolint:misspell // the mistake to correct
	})
	model.Key = "the-key"
	r := &reader{T: t, address: crewtest.FreeAddress(), machines: map[string]*crewtest.Machine{}}
	for _, name := range []string{"server", "laptop", "third"} {
		m := crewtest.NewMachine(t)
		m.Write(".gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n")
		m.Env = append(m.Env, "DEEPSEEK_BASE_URL="+model.URL)
		r.machines[name] = m
	}
	r.followPage("docs/start.md")
	report, err := os.ReadFile(filepath.Join(r.machines["CI job"].Home, "report.xml"))
	crewtest.Must(t, err)
	crewtest.Contains(t, string(report), `name="spelling"`)
}
