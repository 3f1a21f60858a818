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
	"unicode/utf8"

	"github.com/axcrew/axcrew/agentd/internal/agent/lexical"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const (
	fileName = "SKILL.md"
	maxFile  = 1 << 20
	// headSize holds the front matter of most skills.
	headSize   = 1024
	maxReaders = 4
	// maxNesting is how many folders may group skills, as by their subject.
	maxNesting = 2
)

// ProjectFolders are where a project keeps skills. The later wins a clash of names.
var ProjectFolders = []string{
	CommandFolder, ".github/skills", ".cursor/skills", ".gemini/skills", ".opencode/skills", ".codex/skills", ".claude/skills", ".agents/skills", ".ax/skills",
}

// CommandFolder holds Claude Code's commands. Each Markdown file is a skill that is used only when the user names it,
// as NAME or, in a subfolder, FOLDER:NAME.
const CommandFolder = ".claude/commands"

// A Folder is a skill, or holds skills up to a few levels down.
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

	// file is the name of its instructions, if it is one skill.
	file string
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
	for _, f := range slices.Backward(folders) {
		homes, err := f.packages()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("the %s's skills in %s were left out: %w", f.Scope, f.Dir, err))
		}
		for depth := 0; depth <= maxNesting && len(homes) > 0; depth++ {
			found, groups, failures := loadAll(homes)
			skills, problems, homes = append(skills, found...), append(problems, failures...), nil
			for _, group := range groups {
				inner, _ := group.packages() // Most are not meant to hold skills.
				homes = append(homes, inner...)
			}
		}
	}
	slices.SortStableFunc(skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(skills, func(a, b Skill) bool { return a.Name == b.Name }), problems
}

// loadAll returns as groups the folders that turn out not to be skills.
func loadAll(homes []Folder) (skills []Skill, groups []Folder, problems []error) {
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
	for i, home := range homes {
		switch err := errs[i]; {
		case err == nil:
			skills = append(skills, found[i])
		case !errors.Is(err, fs.ErrNotExist):
			problems = append(problems, fmt.Errorf("the %s's skill %s was left out: %w", home.Scope, path.Join(home.Dir, home.file), err))
		case !home.isCommand():
			groups = append(groups, home)
		}
	}
	return skills, groups, problems
}

func (f Folder) isCommand() bool { return f.file != fileName }

// packages lists what may be skills in f.
func (f Folder) packages() (homes []Folder, err error) {
	entries, err := fs.ReadDir(f.Files, f.Dir)
	hasCommands := strings.Contains(f.Dir+"/", CommandFolder+"/")
	for _, e := range entries {
		home := f
		switch home.file = fileName; {
		case e.Name() == fileName:
			return []Folder{home}, nil
		case hasCommands && path.Ext(e.Name()) == ".md" && e.Name() != "README.md":
			home.file = e.Name()
		case e.Type().IsRegular() || strings.HasPrefix(e.Name(), "."):
			continue
		default:
			if home.Dir = path.Join(f.Dir, e.Name()); f.Shown != "" {
				home.Shown = path.Join(f.Shown, e.Name())
			}
		}
		homes = append(homes, home)
	}
	return homes, err
}

// load reads the whole file only if its start is not enough, since this is done for every skill at every start.
func load(home Folder, buffer []byte) (Skill, error) {
	s, _, err := home.parse(home.head(buffer))
	if err != nil {
		var text string
		if text, err = home.read(home.file); err == nil {
			s, _, err = home.parse(text)
		}
	}
	s.Scope, s.home = home.Scope, home
	s.nameTerms = lexical.Terms(s.Name)
	s.terms = append(make([]string, 0, len(s.Description)/6), s.nameTerms...)
	lexical.Each(s.Description, func(term string) { s.terms = append(s.terms, term) })
	return s, err
}

// parse fills in what a skill or a command may leave out. A command needs no front matter at all.
func (f Folder) parse(text string) (s Skill, body string, err error) {
	s, body, err = parse(text)
	if !f.isCommand() {
		s.Name = cmp.Or(s.Name, path.Base(f.Dir))
		return s, body, err
	}
	if errors.Is(err, errNoFrontMatter) {
		body = strings.TrimSpace(text)
	} else if err != nil && !errors.Is(err, errNoDescription) {
		return s, body, err
	}
	first, _, _ := strings.Cut(body, "\n")
	_, below, _ := strings.Cut(path.Join(f.Dir, strings.TrimSuffix(f.file, ".md")), CommandFolder+"/")
	s = Skill{Name: strings.ReplaceAll(below, "/", ":"), Description: cmp.Or(s.Description, tool.Line(strings.TrimLeft(first, "# "))), Manual: true}
	if s.Description == "" {
		return s, body, errNoDescription
	}
	return s, body, nil
}

// head returns the first lines of the instructions, as far as they can be read without decoding.
func (f Folder) head(start []byte) string {
	file, err := f.Files.Open(path.Join(f.Dir, f.file))
	if err != nil {
		return ""
	}
	defer file.Close()
	n, _ := file.Read(start)
	lines := string(start[:bytes.LastIndexByte(start[:n], '\n')+1])
	if !utf8.ValidString(lines) || strings.HasPrefix(lines, "\ufeff") {
		return ""
	}
	return f.Mask.Apply(lines)
}

func (f Folder) read(name string) (string, error) {
	if !fs.ValidPath(name) {
		return "", fmt.Errorf("%s is outside the skill", name)
	}
	text, err := tool.LoadText(f.Files, path.Join(f.Dir, name), maxFile)
	return f.Mask.Apply(text), err
}

// Instructions returns the skill's body with the user's words in the place of $ARGUMENTS, and names the files that come with it.
func (s Skill) Instructions(arguments string) (string, error) {
	text, err := s.home.read(s.home.file)
	if err != nil {
		return "", err
	}
	_, body, err := s.home.parse(text)
	body = strings.ReplaceAll(body, "$ARGUMENTS", arguments)
	if files := s.home.others(); len(files) > 0 {
		body += "\n\nIts files, which the skill tool reads: " + strings.Join(files, ", ")
		if s.home.Shown != "" {
			body += "\nCommands find them in " + s.home.Shown
		}
	}
	return fmt.Sprintf("<skill name=%q>\n%s\n</skill>", s.Name, body), err
}

// others lists the files beside a skill's instructions.
func (f Folder) others() (files []string) {
	const maxListed = 50
	if f.isCommand() {
		return nil
	}
	_ = fs.WalkDir(f.Files, f.Dir, func(name string, e fs.DirEntry, err error) error {
		name = strings.TrimPrefix(name, f.Dir+"/")
		if err == nil && !e.IsDir() && name != fileName {
			if files = append(files, name); len(files) == maxListed {
				return fs.SkipAll
			}
		}
		return nil
	})
	return files
}
