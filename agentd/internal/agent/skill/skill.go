// Package skill finds SKILL.md packages, and picks those that suit a prompt.
package skill

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent/lexical"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const (
	fileName = "SKILL.md"
	maxFile  = 1 << 20
	// headSize holds the front matter of most skills.
	headSize   = 1024
	maxReaders = 4
)

// ProjectFolders are where a project keeps skills. The later wins a clash of names.
var ProjectFolders = []string{".claude/skills", ".agents/skills", ".ax/skills"}

// A Folder holds a folder for each skill, or is itself one.
type Folder struct {
	Files fs.FS
	// Dir is its name in Files.
	Dir string
	// Shown is the name by which commands reach it, if they can.
	Shown string
	// Scope says whose it is: "user", "project" or "task".
	Scope string
	// Mask is applied to all that is read from it.
	Mask tool.Mask
}

// A Skill is a package's front matter. The rest stays on disk until it is wanted.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Scope       string `json:"scope"`
	// Manual says that it is used only when the user names it.
	Manual   bool `json:"manual,omitempty"`
	Disabled bool `json:"disabled,omitempty"`

	home Folder
	// terms are those of the name and the description, with repeats.
	nameTerms, terms []string
}

// Find returns the skills in order of name, and an error for each that cannot
// be read. Of two with one name, that in the later folder counts.
func Find(folders []Folder) (skills []Skill, problems []error) {
	var homes []Folder
	for _, f := range slices.Backward(folders) {
		inner, err := f.packages()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("the %s's skills in %s were left out: %w", f.Scope, f.Dir, err))
		}
		homes = append(homes, inner...)
	}
	found, errs := make([]Skill, len(homes)), make([]error, len(homes))
	var readers sync.WaitGroup
	n := min(runtime.GOMAXPROCS(0), maxReaders, len(homes))
	for first := range n {
		readers.Go(func() {
			buffer := make([]byte, headSize)
			for i := first; i < len(homes); i += n {
				found[i], errs[i] = load(homes[i], buffer)
			}
		})
	}
	readers.Wait()
	skills = found[:0]
	for i, err := range errs {
		if err == nil {
			skills = append(skills, found[i])
		} else if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("the %s's skill %s was left out: %w", homes[i].Scope, path.Join(homes[i].Dir, fileName), err))
		}
	}
	slices.SortStableFunc(skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(skills, func(a, b Skill) bool { return a.Name == b.Name }), problems
}

func (f Folder) packages() (homes []Folder, err error) {
	entries, err := fs.ReadDir(f.Files, f.Dir)
	for _, e := range entries {
		if e.Name() == fileName {
			return []Folder{f}, nil
		}
		if e.Type().IsRegular() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		home := f
		if home.Dir = path.Join(f.Dir, e.Name()); f.Shown != "" {
			home.Shown = path.Join(f.Shown, e.Name())
		}
		homes = append(homes, home)
	}
	return homes, err
}

// load reads the whole file only if its start is not enough, since this is done for every skill at every start.
func load(home Folder, buffer []byte) (Skill, error) {
	s, _, err := parse(home.head(buffer))
	if err != nil {
		var text string
		if text, err = home.read(fileName); err == nil {
			s, _, err = parse(text)
		}
	}
	s.Name, s.Scope, s.home = cmp.Or(s.Name, path.Base(home.Dir)), home.Scope, home
	s.nameTerms = lexical.Terms(s.Name)
	s.terms = append(make([]string, 0, len(s.Description)/6), s.nameTerms...)
	lexical.Each(s.Description, func(term string) { s.terms = append(s.terms, term) })
	return s, err
}

// head returns the first lines of the SKILL.md, as far as they can be read.
func (f Folder) head(start []byte) string {
	file, err := f.Files.Open(path.Join(f.Dir, fileName))
	if err != nil {
		return ""
	}
	defer file.Close()
	n, _ := file.Read(start)
	return f.Mask.Apply(strings.ToValidUTF8(string(start[:bytes.LastIndexByte(start[:n], '\n')+1]), "\uFFFD"))
}

func (f Folder) read(name string) (string, error) {
	if !fs.ValidPath(name) {
		return "", fmt.Errorf("%s is outside the skill", name)
	}
	text, err := tool.LoadText(f.Files, path.Join(f.Dir, name), maxFile)
	return f.Mask.Apply(text), err
}

// Instructions returns the skill's body, and names the files that come with it.
func (s Skill) Instructions() (string, error) {
	const maxListed = 50
	text, err := s.home.read(fileName)
	if err != nil {
		return "", err
	}
	_, body, err := parse(text)
	var files []string
	_ = fs.WalkDir(s.home.Files, s.home.Dir, func(name string, e fs.DirEntry, err error) error {
		name = strings.TrimPrefix(name, s.home.Dir+"/")
		if err == nil && !e.IsDir() && name != fileName {
			if files = append(files, name); len(files) == maxListed {
				return fs.SkipAll
			}
		}
		return nil
	})
	if len(files) > 0 {
		body += "\n\nIts files, which the skill tool reads: " + strings.Join(files, ", ")
		if s.home.Shown != "" {
			body += "\nCommands find them in " + s.home.Shown
		}
	}
	return fmt.Sprintf("<skill name=%q>\n%s\n</skill>", s.Name, body), err
}
